#include "nmt/serve/batch_queue.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace nmt::test {
namespace {

struct NumberedJob {
  int number = 0;
  int kind = 0;
  std::size_t size = 1;

  [[nodiscard]] std::size_t cost() const { return size; }
  [[nodiscard]] bool joins(const NumberedJob& other) const { return kind == other.kind; }
};

std::vector<int> numbers_of(const std::vector<NumberedJob>& jobs) {
  std::vector<int> numbers;
  for (const NumberedJob& job : jobs) numbers.push_back(job.number);
  return numbers;
}

TEST(BatchQueue, TheOldestJobGoesFirstWithThoseThatFit) {
  BatchQueue<NumberedJob> queue(5, 10);
  for (const NumberedJob job : {NumberedJob{1, 0, 4}, {2, 1, 99}, {3, 0, 7}, {4, 0, 6}, {5, 1, 1}})
    EXPECT_EQ(queue.push(job), Admission::accepted);
  EXPECT_EQ(queue.push({6}), Admission::full);
  EXPECT_EQ(numbers_of(queue.take()), (std::vector{1, 4}));
  queue.close();
  EXPECT_EQ(queue.push({7}), Admission::closed);
  for (const int number : {2, 3, 5}) EXPECT_EQ(numbers_of(queue.take()), std::vector{number});
  EXPECT_TRUE(queue.take().empty());
}

TEST(BatchQueue, ItWaitsForTheExpectedJobsUntilTheDeadline) {
  BatchQueue<NumberedJob> queue(9, 9);
  queue.push({1});
  std::thread client([&] {
    for (const int number : {2, 3}) queue.push({number});
  });
  EXPECT_EQ(numbers_of(queue.take(3, std::chrono::steady_clock::now() + std::chrono::hours(1))),
            (std::vector{1, 2, 3}));
  client.join();
  queue.push({4});
  EXPECT_EQ(numbers_of(queue.take(3, std::chrono::steady_clock::now())), std::vector{4});
}

TEST(BatchQueue, EveryAcceptedJobIsTakenOnceThoughItClosesAmidClients) {
  constexpr int kClients = 6;
  BatchQueue<NumberedJob> queue(4, 3);
  std::atomic<int> next{0};
  std::vector<std::vector<int>> accepted(kClients);
  std::vector<std::thread> clients;
  for (std::vector<int>& own : accepted) {
    clients.emplace_back([&] {
      for (Admission answer{}; answer != Admission::closed; std::this_thread::yield()) {
        const int number = next++;
        answer = queue.push({number, number % 2});
        if (answer == Admission::accepted) own.push_back(number);
        if (own.size() == 200) queue.close();
      }
    });
  }
  std::vector<int> taken;
  for (std::vector<NumberedJob> jobs; !(jobs = queue.take()).empty();)
    std::ranges::copy(numbers_of(jobs), std::back_inserter(taken));
  for (std::thread& client : clients) client.join();

  std::vector<int> all;
  for (const std::vector<int>& own : accepted) all.insert(all.end(), own.begin(), own.end());
  std::ranges::sort(all);
  std::ranges::sort(taken);
  EXPECT_GE(taken.size(), 200);
  EXPECT_EQ(taken, all);
}

}  // namespace
}  // namespace nmt::test
