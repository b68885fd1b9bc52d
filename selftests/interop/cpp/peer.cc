// SPDX-License-Identifier: GPL-2.0-only
/*
 * C++'s side of the exchanges that interop_test.go and conn_test.go describe. It is built
 * with -fno-exceptions, so any failure aborts.
 */
#include <err.h>
#include <sys/socket.h>

#include <string>

#include <bslice.hpp>

static constexpr int sock = 3, rounds = 20;
static constexpr size_t max_len = 1 << 20;

static void give(char **texts)
{
	bslice::string last;
	bslice::slice slice;

	for (int i = 0; texts[i]; i++) {
		last = bslice::string(texts[i]);
		last.to_socket(sock, BSLICE_RIGHT_EDGES);
	}
	last.window(1, last.size() - 1).to_socket(sock);
	slice.append(texts[0]);
	slice.to_socket(sock, BSLICE_RIGHT_WRITE | BSLICE_RIGHT_EDGES);

	auto tx = bslice::sender::from_socket(sock);

	if (getenv("PEER_LANE"))
		tx.open_lane(4096);
	for (int i = 0; texts[i]; i++)
		tx.send(texts[i], i);
	tx.attach(last, 0, 100);
	tx.send(slice, 101);
	for (int i = 0; i < 300; i++)
		tx.send(std::to_string(i), i);
}

static void print_line(std::string_view text)
{
	printf("%.*s\n", int(text.size()), text.data());
}

template <class Text>
static void describe(const Text &text, unsigned tag, unsigned badge)
{
	bslice_facts facts = text.facts();

	printf("%u %u %llu %s %lld %u ", tag, badge, facts.runes,
	       facts.valid ? "true" : "false", (long long)facts.first_invalid,
	       facts.kind);
	print_line(text.view());
}

static void describe(const bslice::message &msg)
{
	describe(msg, msg.tag(), msg.badge());
}

static void take(long count)
{
	while (count--)
		describe(bslice::string::from_socket(sock, max_len), 0, 0);

	auto slice = bslice::slice::from_socket(sock, max_len);
	bslice::receiver rx({ 0, 0, 4096 });

	print_line(slice.view());
	slice.data()[0] = '!';
	rx.new_sender(7).to_socket(sock);
	while (auto msg = rx.recv())
		describe(msg);
}

static void echo_to_the_end(bslice::connection conn)
{
	while (auto msg = conn.recv())
		conn.send(msg, msg.tag() + 1);
	puts(conn.has_moved() ? "channel" : "socket");
}

static void echo(const char *name)
{
	auto listener = bslice::listen(name);

	puts("ready");
	fflush(stdout);
	echo_to_the_end(listener.accept());
}

static void ask(const char *name, char **texts)
{
	auto conn = bslice::connect(name);

	for (int round = 0; round < rounds; round++)
		for (int i = 0; texts[i]; i++) {
			conn.send(texts[i], i);
			describe(conn.recv());
		}
	conn.shutdown();
	echo_to_the_end(std::move(conn));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2,
		     "usage: peer give TEXT... | take N | echo NAME | ask NAME TEXT...");
	std::string_view role = argv[1];

	if (role == "give")
		give(argv + 2);
	else if (role == "echo")
		echo(argv[2]);
	else if (role == "ask")
		ask(argv[2], argv + 3);
	else
		take(strtol(argv[2], nullptr, 10));
}
