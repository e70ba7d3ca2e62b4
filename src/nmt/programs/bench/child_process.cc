#include "nmt/programs/bench/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "nmt/io/file.h"

namespace nmt {

void run_sibling(const std::string& program, std::vector<std::string> arguments, const std::string& log_path) {
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe").replace_filename(program));
  if (access(arguments[0].c_str(), X_OK) != 0) throw system_error("run", arguments[0]);
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  const File log = File::create(log_path);
  const pid_t child = fork();
  if (child < 0) throw system_error("run", program);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log.descriptor(), STDOUT_FILENO);
    dup2(log.descriptor(), STDERR_FILENO);
    execv(pointers[0], pointers.data());
    _exit(127);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw system_error("wait for", program);
  }
  if (status == 0) return;
  if (WIFSIGNALED(status)) throw Error("{} was ended by signal {}", program, WTERMSIG(status));
  std::ifstream lines(log_path);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(program + ": ")) throw Error("{}", line);
  }
  throw Error("{} ended with status {}", program, WEXITSTATUS(status));
}

}  // namespace nmt
