// Multithreaded over tiles that fit in L1. Eigen transposes each tile in SIMD registers.
#include <Eigen/Core>
#include <algorithm>

void solve(const float* input, float* output, long rows, long cols) {
  constexpr long kTileSize = 64;
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::Map<const Matrix> source(input, rows, cols);
  Eigen::Map<Matrix> destination(output, cols, rows);
#pragma omp parallel for collapse(2) if (rows * cols > 4 * kTileSize * kTileSize)
  for (long col = 0; col < cols; col += kTileSize) {
    for (long row = 0; row < rows; row += kTileSize) {
      const long height = std::min(kTileSize, rows - row);
      const long width = std::min(kTileSize, cols - col);
      if (height == kTileSize && width == kTileSize) {
        Eigen::Matrix<float, kTileSize, kTileSize, Eigen::RowMajor> tile =
            source.block<kTileSize, kTileSize>(row, col);
        tile.transposeInPlace();
        destination.block<kTileSize, kTileSize>(col, row) = tile;
      } else {
        destination.block(col, row, width, height) =
            source.block(row, col, height, width).transpose();
      }
    }
  }
}
