// SPDX-License-Identifier: GPL-2.0-only
/*
 * parse call|lane|attach
 *
 * Sends itself JSON that ends near the end of a page and of the ring, and parses it with
 * no copy. simdjson reads past the end, and cJSON reads up to a NUL.
 */
#include <bslice.h>
#include <cjson/cJSON.h>
#include <err.h>
#include <simdjson.h>
#include <unistd.h>

#include <string>

static const size_t page = getpagesize(), record = sizeof(bslice_record);
static bslice_receiver *rx;
static bslice_sender *tx;
static std::string way;
static int parsed;

static void must(int err)
{
	if (err)
		errx(1, "%s", bslice_strerror(err));
}

/* It ends in a number, so a digit that is left after it would change its value. */
static std::string document(size_t len)
{
	return std::string(len - 2, ' ') + "42";
}

static void pass(const std::string &text, bslice_message *msg)
{
	bslice_send_item item = {};

	item.src = bslice_span_mem(text.data(), text.size());
	item.flags = way == "attach" ? BSLICE_ITEM_ATTACH : 0;
	must(bslice_sender_send_batch(tx, &item, 1, 0, nullptr) - 1);
	must(bslice_receiver_recv(rx, msg, 0));
}

static void parse(size_t len)
{
	static simdjson::dom::parser parser;
	bslice_message msg;
	int64_t value;
	cJSON *json;

	pass(document(len), &msg);
	if (parser.parse(msg.ptr, msg.len, false).get(value) || value != 42)
		errx(1, "simdjson failed at length %zu", len);
	json = cJSON_ParseWithOpts((const char *)msg.ptr, nullptr, true);
	if (!json || json->valueint != 42)
		errx(1, "cJSON failed at length %zu", len);
	cJSON_Delete(json);
	bslice_receiver_release(rx, &msg);
	parsed++;
}

/* Leaves digits all over a new ring, and its head @left bytes before the end. */
static void open_channel(size_t capacity, size_t left)
{
	bslice_message msg;

	bslice_sender_free(tx);
	bslice_receiver_free(rx);
	must(bslice_receiver_new(&rx, capacity, 0, 0));
	must(bslice_sender_new(&tx, rx, 0));
	if (way == "lane")
		must(bslice_sender_open_lane(tx, 0));
	for (size_t todo = 2 * capacity - left, size; todo; todo -= size) {
		size = std::min(todo, capacity / 2);
		std::string digits(size - record - 1, '7');

		must(bslice_sender_send(
			tx, bslice_span_mem(digits.data(), digits.size()), 0,
			0));
		must(bslice_receiver_recv(rx, &msg, 0));
		bslice_receiver_release(rx, &msg);
	}
}

int main(int argc, char **argv)
{
	const size_t capacity = 4 * page, near = 66;

	way = argv[argc - 1];
	/* Each of these starts four records before the ring's end. */
	for (size_t len = 3 * record - near; len <= 3 * record + near; len++) {
		open_channel(capacity, 4 * record);
		parse(len);
	}
	/* Messages are attached from half of the ring on. */
	for (size_t pages = 1; pages <= 3; pages++)
		for (size_t len = pages * page - near;
		     len <= pages * page + near; len++)
			parse(len);
	parse(5 << 20);
	printf("%d parsed\n", parsed);
	return 0;
}
