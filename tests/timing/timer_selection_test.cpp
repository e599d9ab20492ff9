// Checks when a case is reported on CUDA events, and when it falls back to CUPTI.
#include "timing/timer_selection.hpp"

#include <gtest/gtest.h>

namespace kbench {
namespace {

class TimerSelectionTest : public testing::Test {
 protected:
  // Returns 20 samples with equal times. The first `invalid_count` have an invalid event time.
  static TimingSamples make_timing(double events_us, double span_us, int invalid_count = 0) {
    TimingSamples timing;
    for (int i = 0; i < 20; ++i) {
      timing.samples.push_back(
          {.events_us = events_us, .span_us = span_us, .is_event_time_valid = i >= invalid_count});
    }
    return timing;
  }

  static std::string select_timer_name(const std::vector<TimingSamples>& timings,
                                       bool prefers_events = true) {
    std::vector<const TimingSamples*> pointers;
    pointers.reserve(timings.size());
    for (const TimingSamples& timing : timings) pointers.push_back(&timing);
    const Timer timer = select_timer(pointers, prefers_events);
    if (timer == &Measurement::events_us) return "events";
    return timer == &Measurement::span_us ? "cupti" : "unknown";
  }
};

TEST_F(TimerSelectionTest, EventsAreValidWithUpToTenPercentInvalidSamples) {
  EXPECT_TRUE(are_events_valid(make_timing(10, 10, 2)));
  EXPECT_FALSE(are_events_valid(make_timing(10, 10, 3)));
}

TEST_F(TimerSelectionTest, NonPositiveEventTimeIsInvalid) {
  EXPECT_FALSE(are_events_valid(make_timing(0, 0.1)));
  EXPECT_FALSE(are_events_valid(make_timing(-0.1, 0.1)));
}

TEST_F(TimerSelectionTest, SelectsEventsOnlyIfPreferred) {
  EXPECT_EQ(select_timer_name({make_timing(10, 10)}, true), "events");
  EXPECT_EQ(select_timer_name({make_timing(10, 10)}, false), "cupti");
}

TEST_F(TimerSelectionTest, ShortTimesMayDifferBy300Ns) {
  EXPECT_EQ(select_timer_name({make_timing(5.29, 5), make_timing(4.71, 5)}), "events");
  EXPECT_EQ(select_timer_name({make_timing(5.31, 5)}), "cupti");
  EXPECT_EQ(select_timer_name({make_timing(4.69, 5)}), "cupti");
}

TEST_F(TimerSelectionTest, LongTimesMayDifferByTwoPercent) {
  EXPECT_EQ(select_timer_name({make_timing(101.99, 100), make_timing(98.01, 100)}), "events");
  EXPECT_EQ(select_timer_name({make_timing(102.01, 100)}), "cupti");
  EXPECT_EQ(select_timer_name({make_timing(97.99, 100)}), "cupti");
}

TEST_F(TimerSelectionTest, OneVariantSwitchesWholeCaseToCupti) {
  EXPECT_EQ(select_timer_name({make_timing(10, 10), make_timing(10, 10, 3)}), "cupti");
  EXPECT_EQ(select_timer_name({make_timing(10, 10), make_timing(20, 10)}), "cupti");
}

}  // namespace
}  // namespace kbench
