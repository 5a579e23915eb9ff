#include "shaper.h"

#include <rte_sched.h>
#include <stdlib.h>

enum { SESSION_SUBPORT, FILLER_SUBPORT, SUBPORTS };
enum { CLASS = RTE_SCHED_TRAFFIC_CLASS_BE, BYTES_PER_MEGABIT = 125000 };

static const uint64_t hour_ns = UINT64_C(3600) * NS_PER_S;
static const uint64_t most_filler = UINT64_C(1) << 30;
static const uint64_t bottomless = UINT64_C(1) << 40;
// A traffic class gets credits for a whole period at once. With a period of days, only the token
// buckets hold packets back.
static const uint64_t period_ms = 1000000000;

static void check_sched(bool ok) {
  if (!ok) rte_exit(EXIT_FAILURE, "cannot set up rte_sched; is -m large enough?\n");
}

static void add_subport(struct rte_sched_port* port, uint32_t subport, uint32_t pipes,
                        uint64_t mbps, uint64_t bucket, uint16_t queue) {
  struct rte_sched_pipe_params profile = {.tb_rate = mbps * BYTES_PER_MEGABIT,
                                          .tb_size = bucket,
                                          .tc_rate[CLASS] = mbps * BYTES_PER_MEGABIT,
                                          .tc_period = period_ms,
                                          .tc_ov_weight = 1,
                                          .wrr_weights = {1, 1, 1, 1}};
  struct rte_sched_subport_params params = {.n_pipes_per_subport_enabled = pipes,
                                            .qsize[CLASS] = queue,
                                            .pipe_profiles = &profile,
                                            .n_pipe_profiles = 1,
                                            .n_max_pipe_profiles = 1};
  check_sched(rte_sched_subport_config(port, subport, &params, 0) == 0);
}

static void start_pipes(struct rte_sched_port* port, uint32_t subport, uint32_t pipes) {
  for (uint32_t pipe = 0; pipe < pipes; ++pipe) {
    check_sched(rte_sched_pipe_config(port, subport, pipe, 0) == 0);
  }
}

// Queues filler for the time by which rte_sched's clock is behind. False if it is not.
static bool queue_filler(struct shaper* shaper, uint64_t now_ns) {
  if (shaper->filler_queued) return true;
  const uint64_t due = (shaper->ahead_ns + now_ns) * shaper->port_mbps / 8000;
  if (due <= shaper->clock + shaper->overhead) return false;
  struct rte_mbuf* filler = &shaper->filler;
  filler->pkt_len = RTE_MIN(due - shaper->clock - shaper->overhead, most_filler);
  rte_sched_port_enqueue(shaper->port, &filler, 1);
  shaper->filler_queued = true;
  return true;
}

// The filler takes no packet's place in the burst.
static uint16_t dequeue(struct shaper* shaper, struct rte_mbuf** packets) {
  struct rte_mbuf* out[BURST];
  uint16_t kept = 0;
  for (bool is_full = true; is_full && kept < BURST;) {
    const int count = rte_sched_port_dequeue(shaper->port, out, BURST - kept);
    is_full = count == BURST - kept;
    for (int i = 0; i < count; ++i) {
      shaper->clock += out[i]->pkt_len + shaper->overhead;
      if (out[i] == &shaper->filler) {
        shaper->filler_queued = false;
      } else {
        packets[kept++] = out[i];
      }
    }
  }
  shaper->held -= kept;
  return kept;
}

// An empty shaper is not polled, so its clock is set right when it is next needed.
static void catch_up(struct shaper* shaper, uint64_t now_ns) {
  struct rte_mbuf* none[BURST];
  while (queue_filler(shaper, now_ns)) dequeue(shaper, none);
}

static void skip_an_hour(struct shaper* shaper) {
  shaper->ahead_ns += hour_ns;
  catch_up(shaper, 0);
}

void shaper_init(struct shaper* shaper, const struct options* options, uint64_t session_mbps) {
  const uint64_t rate = options->sched_mbps * BYTES_PER_MEGABIT;
  struct rte_sched_subport_profile_params unlimited = {
      .tb_rate = rate, .tb_size = bottomless, .tc_period = period_ms};
  for (int i = 0; i < RTE_SCHED_TRAFFIC_CLASSES_PER_PIPE; ++i) unlimited.tc_rate[i] = rate;
  struct rte_sched_port_params params = {.name = "shaper",
                                         .rate = rate,
                                         .mtu = RTE_MBUF_DEFAULT_DATAROOM,
                                         .frame_overhead = options->overhead,
                                         .n_subports_per_port = SUBPORTS,
                                         .subport_profiles = &unlimited,
                                         .n_subport_profiles = 1,
                                         .n_max_subport_profiles = 1,
                                         .n_pipes_per_subport = options->sessions};
  *shaper = (struct shaper){.port = rte_sched_port_config(&params),
                            .port_mbps = options->sched_mbps,
                            .overhead = options->overhead};
  check_sched(shaper->port != NULL);
  add_subport(shaper->port, SESSION_SUBPORT, options->sessions, session_mbps, options->bucket,
              options->queue);
  add_subport(shaper->port, FILLER_SUBPORT, 1, options->sched_mbps, bottomless, BURST);
  rte_sched_port_pkt_write(shaper->port, &shaper->filler, FILLER_SUBPORT, 0, CLASS, 0,
                           RTE_COLOR_GREEN);
  start_pipes(shaper->port, FILLER_SUBPORT, 1);
  // A pipe's tokens come in steps, timed from its start. That must wait until the TSC has no say.
  skip_an_hour(shaper);
  start_pipes(shaper->port, SESSION_SUBPORT, options->sessions);
  skip_an_hour(shaper);  // which fills their buckets
}

void shaper_classify(const struct shaper* shaper, struct rte_mbuf* packet, uint32_t pipe) {
  rte_sched_port_pkt_write(shaper->port, packet, SESSION_SUBPORT, pipe, CLASS, 0, RTE_COLOR_GREEN);
}

uint16_t shaper_enqueue(struct shaper* shaper, uint64_t now_ns, struct rte_mbuf** packets,
                        uint16_t count) {
  if (count == 0) return 0;
  if (shaper->held == 0) catch_up(shaper, now_ns);
  const uint16_t taken = rte_sched_port_enqueue(shaper->port, packets, count);
  shaper->held += taken;
  return taken;
}

uint16_t shaper_dequeue(struct shaper* shaper, uint64_t now_ns, struct rte_mbuf** packets) {
  if (shaper->held == 0) return 0;
  queue_filler(shaper, now_ns);
  return dequeue(shaper, packets);
}
