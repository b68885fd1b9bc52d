// SPDX-License-Identifier: GPL-2.0-only
/*
 * json_rpc_client SOCKET
 *
 * Tests the example json_rpc_server, on both transports.
 */
#include <sys/socket.h>

#include "expect.hpp"

using namespace std::chrono_literals;
using std::string;

static const char *path;

static bslice::connection dial(bool moved)
{
	return bslice::connect(path, { moved ? BSLICE_CONN_NEED_MODULE :
					       BSLICE_CONN_SOCKET_ONLY });
}

static string request(const string &method, const string &params)
{
	return R"({"jsonrpc": "2.0", "id": 1, "method": ")" + method +
	       R"(", "params": )" + params + "}";
}

static string result(const string &value)
{
	return R"({"jsonrpc":"2.0","id":1,"result":)" + value + "}";
}

static string error(const string &id, const string &code, const string &text)
{
	return R"({"jsonrpc":"2.0","id":)" + id + R"(,"error":{"code":)" +
	       code + R"(,"message":")" + text + "\"}}";
}

static string ask(bslice::connection &conn, const string &text)
{
	conn.send(text, text.size());
	bslice::message reply = conn.recv(2min);

	EXPECT(reply && reply.tag() == text.size());
	return string(reply.view());
}

static string long_params(size_t len)
{
	return "[\"" + string(len, 'x') + "\"]";
}

template <bool moved>
static void calls()
{
	const string notification =
		R"({"jsonrpc": "2.0", "method": "sum", "params": []})";
	const string invalid = error("null", "-32600", "Invalid Request");
	auto conn = dial(moved);

	EXPECT(ask(conn, request("sum", "[1, 2, 39]")) == result("42"));
	EXPECT(ask(conn, request("echo", R"({"a": "世界"})")) ==
	       result(R"({"a":"世界"})"));
	EXPECT(ask(conn, request("echo", long_params(600000))) ==
	       result(long_params(600000)));
	EXPECT(ask(conn, request("none", "[]")) ==
	       error("1", "-32601", "Method not found"));
	for (const char *params :
	     { "{}", "[\"1\"]", "[9223372036854775807, 1]" })
		EXPECT(ask(conn, request("sum", params)) ==
		       error("1", "-32602", "Invalid params"));
	for (const char *text : { "", "{\"jsonrpc\": ", "[\"\xff\"]" })
		EXPECT(ask(conn, text) ==
		       error("null", "-32700", "Parse error"));
	for (const char *text : { "1", "[]", "{}" })
		EXPECT(ask(conn, text) == invalid);
	conn.send(notification);
	conn.send("[" + notification + "]");
	EXPECT(ask(conn,
		   "[" + request("sum", "[7]") + "," + notification + ",1]") ==
	       "[" + result("7") + "," + invalid + "]");
	EXPECT(conn.has_moved() == moved);
}

/* One client sends and does not read. Another is served, and the first loses nothing. */
template <bool moved>
static void slow_client()
{
	const string params = long_params(100000),
		     text = request("echo", params);
	auto slow = dial(moved), other = dial(moved);
	bslice::error err;
	uint64_t sent = 0;

	/* With a few answers to the other between, the server has had its turns. */
	for (int refusals = 0; refusals < 3 && sent < 1000;) {
		refusals = slow.send(text, sent, 0ms, &err) ? 0 : refusals + 1;
		sent += !refusals;
		EXPECT(ask(other, request("sum", "[1]")) == result("1"));
	}
	EXPECT(err.value() == EAGAIN);
	slow.shutdown();
	for (uint64_t i = 0; i < sent; i++) {
		bslice::message reply = slow.recv(2min);

		EXPECT(reply.tag() == i && reply.view() == result(params));
	}
	EXPECT(!slow.recv(2min));
}

/* The end of file reaches the server while most of its reply is still to go. */
static void half_close()
{
	auto conn = dial(false);

	conn.send(request("echo", long_params(1000000)));
	conn.shutdown();
	conn.flush();
	for (int i = 0; i < 3; i++) {
		auto other = dial(false);

		EXPECT(ask(other, request("sum", "[1]")) == result("1"));
	}
	EXPECT(conn.recv(2min).view() == result(long_params(1000000)));
}

int main(int argc, char **argv)
{
	path = argv[argc - 1];
	RUN(calls<false>);
	RUN(calls<true>);
	RUN(slow_client<false>);
	RUN(slow_client<true>);
	RUN(half_close);
}
