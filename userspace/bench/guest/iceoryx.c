// SPDX-License-Identifier: MIT
/* A link that is a topic of iceoryx, and the daemon that those need. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include <iceoryx_binding_c/config.h>
#include <iceoryx_binding_c/log.h>
#include <iceoryx_binding_c/publisher.h>
#include <iceoryx_binding_c/runtime.h>
#include <iceoryx_binding_c/subscriber.h>
#include <iceoryx_binding_c/wait_set.h>

#include "traffic.h"

static pid_t daemon_pid;

struct ports {
	iox_pub_storage_t publisher_storage;
	iox_sub_storage_t subscriber_storage;
	iox_ws_storage_t wait_set_storage;
	iox_pub_t publisher;
	iox_sub_t subscriber;
	iox_ws_t wait_set;
	uint8_t *inbox;
};

/* It clears its pools before it is ready, which would disturb a race. */
void start_iceoryx(void)
{
	char line[256] = "";
	FILE *output;
	int ends[2];

	if (daemon_pid)
		return;
	SYS(pipe(ends));
	daemon_pid = SYS(fork());
	if (!daemon_pid) {
		SYS(dup2(ends[1], STDOUT_FILENO));
		SYS(dup2(ends[1], STDERR_FILENO));
		execlp("iox-roudi", "iox-roudi", "-m", "off", "-l", "error",
		       "-c", "userspace/bench/guest/iceoryx.toml", NULL);
		err(1, "iox-roudi");
	}
	close(ends[1]);
	output = fdopen(ends[0], "r");
	while (!strstr(line, "ready for clients"))
		if (!output || !fgets(line, sizeof(line), output))
			errx(1, "iceoryx's daemon did not start: %s", line);
}

void stop_iceoryx(void)
{
	if (!daemon_pid)
		return;
	SYS(kill(daemon_pid, SIGTERM));
	SYS(waitpid(daemon_pid, NULL, 0));
	daemon_pid = 0;
}

static void make(struct link *link)
{
	new_state(link, sizeof(struct ports));
}

/* A process joins once, and cannot fork afterwards. */
static void join(void)
{
	char name[32];

	snprintf(name, sizeof(name), "bench%d", getpid());
	iox_set_loglevel(Iceoryx_LogLevel_Error);
	iox_runtime_init(name);
}

static void open_sender(struct link *link)
{
	struct ports *ports = link->state;
	iox_pub_options_t options;

	join();
	iox_pub_options_init(&options);
	options.subscriberTooSlowPolicy =
		ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
	ports->publisher = iox_pub_init(&ports->publisher_storage, "bench",
					link->name, "text", &options);
	while (!iox_pub_has_subscribers(ports->publisher))
		usleep(10000);
}

static void open_receiver(struct link *link)
{
	struct ports *ports = link->state;
	iox_sub_options_t options;

	join();
	iox_sub_options_init(&options);
	options.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
	options.queueCapacity = MIN(link->capacity / link->size,
				    iox_cfg_max_subscriber_queue_capacity());
	ports->subscriber = iox_sub_init(&ports->subscriber_storage, "bench",
					 link->name, "text", &options);
	ports->inbox = map_huge(2 * TEXT_SIZE);
	if (link->form & POLL)
		return;
	ports->wait_set = iox_ws_init(&ports->wait_set_storage);
	if (iox_ws_attach_subscriber_state(ports->wait_set, ports->subscriber,
					   SubscriberState_HAS_DATA, 0,
					   NULL) != WaitSetResult_SUCCESS)
		errx(1, "iceoryx has no wait set");
}

static void send_outbox(struct link *link)
{
	struct ports *ports = link->state;
	void *chunk;

	if (iox_pub_loan_aligned_chunk(ports->publisher, &chunk, link->size,
				       LINE) != AllocationResult_SUCCESS)
		errx(1, "iceoryx has no chunk of %zu bytes", link->size);
	store_message(link, chunk);
	iox_pub_publish_chunk(ports->publisher, chunk);
}

static int receive(struct link *link)
{
	struct ports *ports = link->state;
	iox_notification_info_t event;
	const void *chunk;
	uint64_t missed;

	while (iox_sub_take_chunk(ports->subscriber, &chunk) !=
	       ChunkReceiveResult_SUCCESS) {
		if (link->form & POLL)
			sched_yield();
		else
			iox_ws_wait(ports->wait_set, &event, 1, &missed);
	}
	read_message(link, link->form & COPY ? ports->inbox : NULL, chunk);
	iox_sub_release_chunk(ports->subscriber, chunk);
	return 1;
}

const struct transport iceoryx = { make, open_sender, open_receiver,
				   send_outbox, receive };
