#include "common/device/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>

namespace wakeline {

Descriptor catch_signals(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Descriptor(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

int take_signal(const Descriptor& caught) {
  signalfd_siginfo signal{};
  return ::read(caught.get(), &signal, sizeof signal) > 0 ? static_cast<int>(signal.ssi_signo) : 0;
}

}  // namespace wakeline
