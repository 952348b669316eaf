#include "services/image/mpi/ranks.hpp"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <thread>

#include "common/base/error.hpp"

namespace wakeline::image {
namespace {

/// Polls in bursts, because MPI moves a transfer on only while it is polled, and sleeps between them to free the core.
/// The sleep grows with the wait, up to `max_pauses` times its first length.
template <class Predicate>
void await(const Predicate& is_done, int max_pauses = 1) {
  constexpr int burst_polls = 32;
  constexpr std::chrono::microseconds burst_pause{200};
  for (std::int64_t round = 1; !is_done(); ++round) {
    if (round % burst_polls == 0)
      std::this_thread::sleep_for(burst_pause * std::min<std::int64_t>(round / burst_polls, max_pauses));
  }
}

void complete(MPI_Request& request) {
  await([&] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

}  // namespace

Ranks::Ranks() {
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 1) throw InputError("the tasks of this step cannot find each other; give srun --mpi=pmix");
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &rank_on_host);
  MPI_Comm_size(host, &size_on_host);
  MPI_Comm_free(&host);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test completes a request.
void Ranks::send(int to, int tag, const std::string& bytes) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
  complete(request);
}

std::string Ranks::receive(int& from, int tag) {
  MPI_Status status{};
  // Tasks are fetched ahead, so none waits for this, and rank 0 computes on the core that it would take.
  constexpr int max_idle_pauses = 10;
  await(
      [&] {
        int found = 0;
        MPI_Iprobe(from == any_source ? MPI_ANY_SOURCE : from, tag, MPI_COMM_WORLD, &found, &status);
        return found != 0;
      },
      max_idle_pauses);
  from = status.MPI_SOURCE;
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  std::string bytes(count, '\0');
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(bytes.data(), count, MPI_BYTE, from, tag, MPI_COMM_WORLD, &request);
  complete(request);
  return bytes;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void Ranks::finish() { MPI_Finalize(); }

void Ranks::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace wakeline::image
