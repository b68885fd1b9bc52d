// SPDX-License-Identifier: MIT
/*
 * json_rpc_server SOCKET
 *
 * Serves JSON-RPC 2.0 to any number of clients from one libuv loop. Each message is a
 * request or a batch, which simdjson parses where it lies, and a reply has its request's
 * tag. The method "echo" returns its params, and "sum" adds an array of integers.
 *
 *	c++ json_rpc_server.cc $(pkg-config --cflags --libs bslice libuv simdjson)
 */
#include <err.h>
#include <poll.h>
#include <simdjson.h>
#include <uv.h>

#include <string>

#include <bslice.hpp>

using namespace std::chrono_literals;
using simdjson::dom::element;

static constexpr size_t max_request = 1 << 20;

static std::string failure(int code, const std::string &text)
{
	return R"("error":{"code":)" + std::to_string(code) + R"(,"message":")" + text + "\"}";
}

static std::string response(const std::string &id, const std::string &outcome)
{
	return R"({"jsonrpc":"2.0","id":)" + id + "," + outcome + "}";
}

static std::string sum(element params)
{
	simdjson::dom::array terms;
	int64_t total = 0, value;

	if (params.get(terms))
		return failure(-32602, "Invalid params");
	for (element term : terms)
		if (term.get(value) || __builtin_add_overflow(total, value, &total))
			return failure(-32602, "Invalid params");
	return R"("result":)" + std::to_string(total);
}

static std::string call(std::string_view method, element request)
{
	element params;

	if (method != "echo" && method != "sum")
		return failure(-32601, "Method not found");
	if (request["params"].get(params))
		return failure(-32602, "Invalid params");
	return method == "sum" ? sum(params) : R"("result":)" + simdjson::minify(params);
}

/* A request with no id is a notification, whose answer is empty. */
static std::string answer_one(element request)
{
	std::string_view version, method;
	element id;

	if (request["jsonrpc"].get(version) || version != "2.0" || request["method"].get(method))
		return response("null", failure(-32600, "Invalid Request"));
	std::string outcome = call(method, request);

	return request["id"].get(id) ? "" : response(simdjson::minify(id), outcome);
}

static std::string answer(std::string_view text)
{
	static simdjson::dom::parser parser;
	simdjson::dom::array batch;
	std::string answers;
	element root;

	/* The sender cannot change the bytes, and padding follows them, so no copy is needed. */
	static_assert(simdjson::SIMDJSON_PADDING <= 64);
	if (parser.parse(text.data(), text.size(), false).get(root))
		return response("null", failure(-32700, "Parse error"));
	if (root.get(batch) || !batch.size())
		return answer_one(root);
	for (element request : batch)
		if (std::string one = answer_one(request); !one.empty())
			answers += (answers.empty() ? "[" : ",") + one;
	return answers.empty() ? "" : answers + "]";
}

struct client {
	bslice::connection conn;
	uv_poll_t watch = {};
	/* No more is read while a reply waits, so a client that never reads costs one reply. */
	std::string reply = {};
	uint64_t tag = 0;
	bool ended = false;
};

/* Takes at most one request, so that clients take turns. Returns what to wait for, or 0. */
static int step(client &c)
{
	bslice::error err;

	if (c.reply.empty() && !c.ended) {
		bslice::message request = c.conn.recv(0ms, &err);

		if (err)
			return err.value() == EAGAIN ? POLLIN : 0;
		c.ended = !request;
		c.tag = request.tag();
		c.reply = request ? answer(request.view()) : "";
	}
	/* A socket may have taken only the start of the last reply. */
	if (c.ended)
		c.conn.flush(0ms, &err);
	else if (c.reply.empty() || c.conn.send(c.reply, c.tag, 0ms, &err))
		c.reply.clear();
	if (err)
		return err.value() == EAGAIN ? POLLOUT : 0;
	return c.ended ? 0 : POLLIN;
}

static void on_client(uv_poll_t *watch, int status, int /* events */)
{
	auto *c = static_cast<client *>(watch->data);
	int events = status < 0 ? 0 : step(*c);

	/* This cannot fail once the descriptor exists. */
	if (events)
		c->conn.fd(events);
	else
		uv_close(reinterpret_cast<uv_handle_t *>(watch),
			 [](uv_handle_t *closed) { delete static_cast<client *>(closed->data); });
}

struct server {
	bslice::listener listener;
	uv_poll_t watch = {};
	uv_timer_t pause = {};
};

static void on_listener(uv_poll_t *watch, int status, int events);

static void resume(uv_timer_t *pause)
{
	uv_poll_start(&static_cast<server *>(pause->data)->watch, UV_READABLE, on_listener);
}

static void on_listener(uv_poll_t *watch, int /* status */, int /* events */)
{
	auto *s = static_cast<server *>(watch->data);
	auto c = std::make_unique<client>();
	bslice::error err;

	c->conn = s->listener.accept(0ms, &err);
	int fd = err ? -1 : c->conn.fd(POLLIN, &err);

	if (!err && !uv_poll_init(watch->loop, &c->watch, fd)) {
		uv_poll_t *added = &c->watch;

		added->data = c.release();
		uv_poll_start(added, UV_READABLE, on_client);
	} else if (err && err.value() != EAGAIN) {
		/* With no descriptor to spare, the listener would stay readable. */
		warnx("accept: %s", err.what());
		uv_poll_stop(watch);
		uv_timer_start(&s->pause, resume, 100, 0);
	}
}

int main(int argc, char **argv)
{
	uv_loop_t *loop = uv_default_loop();
	bslice::error err;
	server s;

	if (argc != 2)
		errx(2, "usage: json_rpc_server SOCKET");
	/* simdjson checks UTF-8 as it parses, so the connection need not. */
	s.listener = bslice::listen(argv[1], { BSLICE_CHANNEL_BYTES, max_request }, &err);
	if (err)
		errx(1, "%s: %s", argv[1], err.what());
	if (!loop || uv_poll_init(loop, &s.watch, s.listener.fd()) || uv_timer_init(loop, &s.pause))
		errx(1, "cannot start the event loop");
	s.watch.data = s.pause.data = &s;
	resume(&s.pause);
	return uv_run(loop, UV_RUN_DEFAULT);
}
