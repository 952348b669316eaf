// Prints the detections of the feed at an endpoint, until it ends.
#include "common/link/subscriber.hpp"
#include "wakeline/v1/radar.pb.h"

int main(int count, char** words) try {
  wakeline::Subscriber feed(count > 1 ? words[1] : "tcp://127.0.0.1:5555", "");
  while (!feed.ended()) {
    const auto bunch = feed.receive(std::chrono::milliseconds(100));
    if (!bunch || !bunch->holds<wakeline::v1::Detections>()) continue;
    const auto found = bunch->body<wakeline::v1::Detections>();
    for (const auto& target : found.detections())
      fmt::print("{:.0f} m {:.1f} Hz {:.1f} dB\n", target.bistatic_range_m(), target.doppler_hz(), target.snr_db());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
