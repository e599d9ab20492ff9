// Error statistics of one output of a PyTorch model, which kernels/models/tolerance.cpp computes.
// An element's relative error is its error divided by its magnitude plus `mean_magnitude`.
#pragma once

namespace kbench {

// The relative errors of the model in its native precision, compared with its fp64 output.
struct NativeErrors {
  bool is_known = false;  // Once this is set, the other fields do not change.
  double mean_magnitude = 0;
  double bound = 0;  // Bounds the relative error of every element except outliers.
  double rms = 0;
};

// The errors of a variant's output. Each ratio is the measured value divided by its limit.
struct OutputErrors {
  double rms_ratio = 0;
  double bias_ratio = 0;
  double slope = 1;  // The slope of a linear regression of the output on the expected values.
};

}  // namespace kbench
