#include <gtest/gtest.h>

#include "kernels/matrix.h"
#include "kernels/sequence_layout.h"

namespace nmt::kernels {
namespace {

TEST(SequenceLayout, PackedHasARowPerTokenAndShrinks) {
  const auto layout = SequenceLayout::packed({2, 4, 1, 2});
  EXPECT_EQ(layout.rows(), 9);
  EXPECT_EQ((std::vector{layout.rows_at(0), layout.rows_at(1), layout.rows_at(2), layout.rows_at(3)}),
            (std::vector{4, 3, 1, 1}));
  EXPECT_EQ((std::vector{layout.slot(0), layout.slot(1), layout.slot(2), layout.slot(3)}), (std::vector{1, 0, 3, 2}));
  EXPECT_EQ(layout.row(3, 1), 6);
}

TEST(SequenceLayout, PaddedIsARectangle) {
  const auto layout = SequenceLayout::padded({2, 3}, 4, 5);
  EXPECT_EQ(layout.rows(), 20);
  EXPECT_EQ(layout.row(1, 2), 9);
}

TEST(SequenceLayout, RefusesWhatItCannotHold) {
  EXPECT_THROW(SequenceLayout::packed({}), std::invalid_argument);
  EXPECT_THROW(SequenceLayout::packed({3, 0}), std::invalid_argument);
  EXPECT_THROW(SequenceLayout::padded({3}, 1, 2), std::invalid_argument);
}

TEST(Matrix, SlicesKeepThePitchAndStayInBounds) {
  std::vector<float> values(12);
  const Matrix matrix = Matrix::over(values.data(), 3, 4);
  EXPECT_EQ(matrix.row_range(1, 2).columns(2, 2).row(1), &values[10]);
  EXPECT_THROW((void)matrix.row_range(2, 2), std::out_of_range);
  EXPECT_THROW((void)matrix.columns(-1, 2), std::out_of_range);
}

}  // namespace
}  // namespace nmt::kernels
