// SPDX-License-Identifier: GPL-2.0-only
/* What <bslice.hpp> adds to the C calls: ownership, errors and timeouts. Runs under ASan. */
#include <dirent.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>
#include <vector>

#include "expect.hpp"

using namespace std::chrono;
using namespace std::string_literals;
using bslice::forever;

template <class... T>
constexpr bool move_only = ((std::is_nothrow_default_constructible_v<T> &&
			     std::is_nothrow_move_constructible_v<T> &&
			     std::is_nothrow_move_assignable_v<T> &&
			     !std::is_copy_constructible_v<T> &&
			     !std::is_copy_assignable_v<T>)&&...);

static_assert(move_only<bslice::string, bslice::slice, bslice::recycler,
			bslice::message, bslice::sender, bslice::receiver,
			bslice::listener, bslice::connection>);
/* A bare number has no unit. */
static_assert(!std::is_convertible_v<int, bslice::timeout>);
/* A bare flag must not pass for a size. */
static_assert(!std::is_invocable_v<decltype(bslice::listen), const char *,
				   unsigned, bslice::error *>);
static_assert(!std::is_constructible_v<bslice::receiver, unsigned>);
static_assert(!std::is_convertible_v<std::vector<std::string>, bslice::span>);

constexpr int ms(bslice::timeout wait)
{
	return wait.native();
}

static_assert(ms(forever) == BSLICE_FOREVER);
static_assert(ms(0s) == 0 && ms(1ns) == 1 && ms(1ms) == 1 &&
	      ms(1000001ns) == 2);
static_assert(ms(0.1s) == 100 && ms(1.5ms) == 2 && ms(2min) == 120000);
static_assert(ms(-1ms) == 0 && ms(hours::min()) == 0);
static_assert(ms(hours::max()) == INT_MAX && ms(nanoseconds::max()) == INT_MAX);
static_assert(ms(milliseconds(INT_MAX - 1)) == INT_MAX - 1);
static_assert(ms(milliseconds(INT_MAX - 1) + 1ns) == INT_MAX);
static_assert(ms(milliseconds(INT_MAX) + 1ns) == INT_MAX);
static_assert(ms(duration<uint64_t>::max()) == INT_MAX);

/* @call takes the error pointer. Both forms must fail alike, with the cause in words. */
#define FAILS(code, words, call) \
	EXPECT(fails(code, words, [&](bslice::error *err) { (void)(call); }))

template <class Call>
static bool fails(int code, const char *words, Call call)
{
	bslice::error err;

	call(&err);
	if (err.value() != code || !strstr(err.what(), words))
		throw std::logic_error(std::string(words) + ": got " +
				       err.what());
	try {
		call(nullptr);
	} catch (const std::system_error &thrown) {
		return thrown.code() == std::errc(code) &&
		       strstr(thrown.what(), err.what());
	}
	return false;
}

static std::pair<bslice::connection, bslice::connection> connected(bool moved)
{
	std::string name = "@cpp." + std::to_string(getpid());
	auto listener = bslice::listen(name);
	auto a = bslice::connect(name);
	auto b = listener.accept();
	bslice::error err;

	for (int i = 0; moved && i < 4; i++)
		(i % 2 ? b : a).move_to_channels(0ms, &err);
	EXPECT(a.has_moved() == moved && b.has_moved() == moved);
	return { std::move(a), std::move(b) };
}

static uint64_t array_of(bslice::buffer &buf)
{
	bslice_query_args info;

	bslice::check(bslice_buf_query(buf.native(), 0, &info));
	EXPECT(info.array_id);
	return info.array_id;
}

static void strings()
{
	const bslice::string text("héllo, 世界"), none;
	bslice::string part = text.window(1, 9);

	EXPECT(text.view() == "héllo, 世界" && text.size() == 14);
	EXPECT(text.facts().runes == 9 && text.facts().valid);
	EXPECT(part.view() == "éllo, \xe4" && part.facts().first_invalid == 7);
	EXPECT(bslice::string(std::string("a\0b", 3)).size() == 3);
	FAILS(ERANGE, "out of range", text.window(2, 15, 0, err));

	EXPECT(none.view().empty() && none.facts().valid &&
	       bslice::string("").view().empty());
	EXPECT(none.window(0, 0).native()->type == BSLICE_TYPE_STRING);
	FAILS(ERANGE, "out of range", none.window(0, 1, 0, err));

	std::string_view view = part.view();
	bslice::string moved = std::move(part), &same = moved;

	moved = std::move(same);
	EXPECT(!part.size() && moved.view().data() == view.data() &&
	       view[2] == 'l');
}

static void slices()
{
	bslice::slice draft;

	EXPECT(draft.view().empty() && draft.freeze().view().empty());
	draft.append("one ");
	draft.append(bslice::string("two "));
	draft.reserve(10000);
	draft.append(draft.view());
	draft.data()[0] = 'O';
	EXPECT(draft.view() == "One two one two " && draft.capacity() >= 10008);
	draft.set_len(7);
	FAILS(ERANGE, "out of range", draft.set_len(SIZE_MAX, err));

	bslice::string snapshot(draft);
	bslice::slice lent =
		draft.window(4, 7, BSLICE_RIGHT_WRITE | BSLICE_RIGHT_EDGES);

	lent.data()[0] = 'T';
	EXPECT(draft.view() == "One Two" && snapshot.view() == "One two");
	EXPECT(draft.window(0, 3, BSLICE_RIGHT_EDGES).view() == "One");
	FAILS(EACCES, "right",
	      draft.window(0, 3, BSLICE_RIGHT_EDGES).data(err));
	FAILS(ENXIO, "edges", draft.window(1, 3).view(err));
	FAILS(EBUSY, "can still write", draft.freeze(0, err));
	lent = {};

	uint64_t array = array_of(draft);
	bslice::string frozen = draft.freeze();

	EXPECT(frozen.view() == "One Two" && array_of(frozen) == array);
	EXPECT(!draft.capacity());
}

static void descriptors()
{
	bslice::receiver rx(bslice::channel_options{});
	bslice::sender tx = rx.new_sender();
	int text = bslice::string("text").share(),
	    bytes = bslice::slice(3, 8).share();

	EXPECT(bslice::string::from_fd(text, 4).view() == "text");
	EXPECT(bslice::slice::from_fd(bytes, 3).size() == 3);
	FAILS(EMSGSIZE, "longer", bslice::string::from_fd(text, 3, err));
	FAILS(EBADFD, "", bslice::string::from_fd(bytes, 3, err));
	FAILS(EBADFD, "", bslice::slice::from_fd(text, 4, err));
	FAILS(EBADFD, "", bslice::sender::from_fd(rx.fd(), err));
	bslice::sender::from_fd(tx.fd()).send("copy");
	EXPECT(rx.recv().view() == "copy");
	close(text);
	close(bytes);
}

static void reuse()
{
	bslice::recycler pool(1 << 16);
	auto [tx, rx] = bslice::channel();
	bslice::slice draft = pool.get(1 << 16);

	draft.append("first");
	{
		bslice::string text = draft.freeze();

		tx.attach(text);
	}
	bslice::message held = rx.recv();

	FAILS(EAGAIN, "", pool.get(1 << 16, 0ms, err));
	EXPECT(held.view() == "first");
	held = {};
	draft = pool.get(1 << 16, 1min);
	EXPECT(!draft.size() && !memcmp(draft.data(), "first", 5));
	FAILS(EINVAL, "", bslice::recycler(1, err));
}

static void channels()
{
	auto [tx, rx] =
		bslice::channel({ BSLICE_CHANNEL_VALID_ONLY, 1 << 20, 4096 });
	bslice::sender other = rx.new_sender(7);
	std::string large(1 << 19, 'x');

	rx.set(BSLICE_OPTION_NOTICES, 1);
	other.open_lane();
	other.send("é", 5);
	bslice::message first = rx.recv();

	EXPECT(first.view() == "é" && first.tag() == 5 && first.badge() == 7);
	EXPECT(first.facts().runes == 1 && !first.gone());
	tx.send(large);
	EXPECT(rx.recv().keep().view() == large);
	tx.send(first);
	EXPECT(rx.recv().keep().view() == "é");

	rx.cut_off(7);
	FAILS(EPIPE, "", other.send("late", 0, forever, err));
	other = {};
	EXPECT(rx.recv().gone());
}

static void attached_slices()
{
	auto channel = bslice::channel({ BSLICE_RECEIVE_SLICES });
	bslice::slice shared(2, 2);

	channel.first.attach(shared, BSLICE_RIGHT_WRITE | BSLICE_RIGHT_EDGES);
	bslice::message msg = channel.second.recv();
	bslice::string snapshot = msg.keep();

	msg.keep_slice().data()[0] = '!';
	EXPECT(shared.view()[0] == '!' && snapshot.view()[0] == 0);
	/* This one cannot be mapped. */
	shared = shared.window(1, 2);
	channel.first.attach(shared);
	EXPECT(channel.second.recv().view().empty());
	channel.first.send("no slice");
	msg = channel.second.recv();
	FAILS(EBADFD, "", msg.keep_slice(err));
	FAILS(ENOENT, "", bslice::message().keep(err));
}

static void errors()
{
	auto channel = bslice::channel({ 0, 4 });
	bslice::error first, last;

	FAILS(EAGAIN, "no message has arrived", channel.second.recv(-1s, err));
	FAILS(ETIMEDOUT, "no message has arrived",
	      channel.second.recv(1ns, err));
	FAILS(EMSGSIZE, "longer", channel.first.send("12345", 0, forever, err));
	FAILS(EINVAL, "cannot both",
	      bslice::channel({ BSLICE_CHANNEL_BYTES |
				BSLICE_CHANNEL_VALID_ONLY },
			      err));
	FAILS(ENOENT, "nothing listens", bslice::connect("missing", 5s, err));
	FAILS(ENOENT, "No such file",
	      bslice::listen("missing/socket", {}, err));
	FAILS(EINVAL, "", bslice::listen("@cut\0short"s, {}, err));
	FAILS(EINVAL, "", bslice::connect("@cut\0short"s, 5s, err));

	/* The same value with another cause, and another thread, leave the first alone. */
	EXPECT(!channel.second.cut_off(9, &first));
	EXPECT(!bslice::connect("missing", {}, forever, &last));
	std::string words;
	std::thread([&] { words = first.what(); }).join();
	EXPECT(words == "no open sender has that badge" &&
	       first.code() == last.code());

	EXPECT(channel.first.send("", 0, forever, &last) && !last);
	channel.first = {};
	EXPECT(channel.second.recv());
	EXPECT(!channel.second.recv() &&
	       !channel.second.recv(forever, &first) && !first);
}

/* @rx is moved, and then destroyed, under its messages. */
template <class Sender, class Receiver>
static void outlive(std::pair<Sender, Receiver> ends)
{
	auto &[tx, rx] = ends;
	std::vector<bslice::message> held;
	bslice::error err;

	for (int i = 0; i < 5; i++) {
		tx.send(std::to_string(i));
		held.push_back(rx.recv());
	}
	auto moved = std::make_unique<Receiver>(std::move(rx));

	EXPECT(!rx && !rx.native());
	held.erase(held.begin() + 1);
	moved.reset();
	EXPECT(held[1].view() == "2" && held[3].keep().view() == "4");
	EXPECT(tx.send("open"));
	std::thread([&] { held.clear(); }).join();
	EXPECT(!tx.send("closed", 0, forever, &err) && err.value() == EPIPE);
}

static void messages_outlive_their_owner()
{
	outlive(bslice::channel());
	outlive(connected(false));
	outlive(connected(true));
}

static void release_in_any_order()
{
	auto [tx, rx] = bslice::channel({ 0, 0, 4096 });
	bslice::error err;

	tx.send("oldest");
	bslice::message oldest = rx.recv(), &same = oldest;
	int sent = 0;

	oldest = std::move(same);
	while (sent < 1000 && tx.send("newer", 0, 0ms, &err))
		sent += bool(rx.recv());
	EXPECT(err.value() == EAGAIN && oldest.view() == "oldest");
	oldest = {};
	for (int i = 0; i < 3 * sent; i++)
		EXPECT(tx.send("again", 0, 0ms) && rx.recv());
}

static void connections()
{
	for (bool moved : { false, true }) {
		auto [a, b] = connected(moved);
		bslice::string text(std::string(8192, 'x'));
		pollfd ready = { b.fd(POLLIN), POLLIN, 0 };

		EXPECT(a.peer().pid == getpid() && a.peer().uid == geteuid());
		a.send("é", 3);
		a.attach(text, 0, 4);
		a.shutdown();
		EXPECT(a.flush() && poll(&ready, 1, 60000) == 1);
		bslice::message first = b.recv(), second = b.recv();
		bslice::string kept = second.keep();

		EXPECT(first.tag() == 3 && first.facts().runes == 1 &&
		       second.tag() == 4);
		EXPECT(array_of(kept) == array_of(text));
		EXPECT(!b.recv());
		b.send(first);
		EXPECT(a.recv().view() == "é");
	}

	int pair[2];

	EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	auto conn = bslice::connection::from_fd(pair[0]);
	std::string garbage(100, '?');

	EXPECT(write(pair[1], garbage.data(), garbage.size()) == 100);
	FAILS(EPROTO, "peer", conn.recv(forever, err));
	FAILS(EINVAL, "POLLIN", conn.fd(POLLPRI, err));
	close(pair[0]);
	close(pair[1]);
}

static void binary_data()
{
	std::string name = "@cpp." + std::to_string(getpid());
	auto first = bslice::listen(name);
	auto listener = bslice::listener::from_fd(first.fd(),
						  { BSLICE_CHANNEL_BYTES, 8 });
	auto tx = bslice::connect(name, 1min);
	auto rx = listener.accept();
	const unsigned char raw[] = { 'a', 0, 'b' };
	bslice::error err;

	tx.send({ raw, sizeof(raw) }, 7);
	bslice::message msg = rx.recv();

	EXPECT(msg.view() == "a\0b"s && msg.tag() == 7 && !msg.facts().runes);
	tx.send(std::vector<uint32_t>{ 0, 0x61616161 });
	EXPECT(rx.recv().view() == "\0\0\0\0aaaa"s);
	tx.send(std::vector<std::byte>());
	EXPECT(rx.recv().view().empty());
	EXPECT(!tx.send(std::array<char, 9>(), 0, forever, &err) ||
	       !rx.recv(forever, &err));
	EXPECT(err.value() == EMSGSIZE);
}

static int open_descriptors()
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static const int descriptors_at_start = open_descriptors();

static void nothing_is_left_open()
{
	bslice_fini();
	EXPECT(open_descriptors() == descriptors_at_start);
}

int main()
{
	RUN(strings);
	RUN(slices);
	RUN(descriptors);
	RUN(reuse);
	RUN(channels);
	RUN(attached_slices);
	RUN(errors);
	RUN(messages_outlive_their_owner);
	RUN(release_in_any_order);
	RUN(connections);
	RUN(binary_data);
	RUN(nothing_is_left_open);
}
