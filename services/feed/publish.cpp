#include "services/feed/publish.hpp"

#include <spdlog/spdlog.h>

#include "common/device/runtime_settings.hpp"
#include "common/link/publisher.hpp"
#include "common/text/words.hpp"

namespace wakeline {
namespace {

struct PublishSettings {
  std::string bind = "tcp://127.0.0.1:5555";
  int wait_for_subscribers = 0;
  int replay = 0;
  int queue_mib = 256;
  bool insecure = false;

  void declare(SettingList& list) {
    list.add(bind, {"bind", "The endpoint that subscribers connect to"});
    list.add(wait_for_subscribers,
             {"wait_for_subscribers", "Hold the stream until there are this many subscriptions", "", 0, 10000});
    list.add(replay, {"replay", "Recent bunches to keep for a late subscriber", "bunches", 0, 10000});
    list.add(queue_mib,
             {"queue_mib", "What may wait for a slow subscriber before it misses bunches; also bounds the replay",
              "MiB", 1, 65536});
    declare_insecure(list, insecure);
  }

  void check() const { check_exposure(bind, insecure); }
};

class Publish : public Device {
 public:
  Publish(const PublishSettings& settings, Context& context)
      : context_(context),
        endpoint_(settings.bind),
        publisher_({settings.bind, context.run_folder(), static_cast<std::size_t>(settings.replay),
                    static_cast<std::size_t>(settings.queue_mib) << 20}) {
    spdlog::info("publishing at {}", endpoint_);
    if (settings.wait_for_subscribers > 0)
      spdlog::info("waiting for {}", counted(settings.wait_for_subscribers, "subscriber"));
    while (publisher_.serve() < settings.wait_for_subscribers && !context.draining())
      publisher_.serve(std::chrono::milliseconds(50));
  }

  void process(const Bunch& input) override {
    publisher_.serve();
    publisher_.publish(input);
    ++published_;
  }

  void idle() override { publisher_.serve(); }

  void finish(const std::vector<Bunch>& ends) override {
    publisher_.serve();
    for (const Bunch& end : ends) publisher_.publish(end);
    context_.summarise(fmt::format("published {} at {}", counted(published_, "bunch"), endpoint_));
    if (publisher_.bad_messages() > 0)
      context_.summarise("dropped " + counted(publisher_.bad_messages(), "bad subscription"));
  }

 private:
  Context& context_;
  std::string endpoint_;
  Publisher publisher_;
  std::int64_t published_ = 0;
};

}  // namespace

DeviceType publish_type() {
  return define<PublishSettings, Publish>(
      {.name = "publish",
       .help = "Offers its inputs to subscribers. A slow one misses bunches and never stalls the pipeline.",
       .most_inputs = 64});
}

}  // namespace wakeline
