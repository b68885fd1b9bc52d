// SPDX-License-Identifier: MIT
/*
 * json-rpc EXPERIMENT NAME SIZE MESSAGES
 *
 * An entrant for ../guest/bindings.c. A client and a server, each on its own CPU, take
 * turns with a request and a reply of SIZE bytes. Each parses what it gets in place with
 * simdjson, and checks the id and the number of records. NAME is "bslice", "socket" or
 * "spinning socket".
 */
#include <err.h>
#include <sched.h>
#include <simdjson.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <string>
#include <vector>

#include <bslice.hpp>

static long sys(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

/* A text that is made once, with room before it for its length. Only its id changes. */
class document
{
public:
	document(const std::string &members, size_t size)
	{
		const std::string record =
			R"({"line":1207,"severity":2,"fixable":true,"text":"café — 世界"})";
		uint32_t len = size;

		frame_.assign(reinterpret_cast<char *>(&len), sizeof(len));
		frame_ += R"({"id":)" + std::string(id_width, ' ') +
			  R"(,"jsonrpc":"2.0",)" + members + ":[";
		for (size_t i = 0; i < records(size); i++)
			frame_ += (i ? "," : "") + record;
		frame_ += "]}";
		if (text().size() > size)
			errx(2, "%zu bytes are too few", size);
		frame_.resize(sizeof(len) + size, ' ');
	}

	static size_t records(size_t size) { return (size - 64) / 68; }
	std::string_view frame() const { return frame_; }
	std::string_view text() const
	{
		return frame().substr(sizeof(uint32_t));
	}
	void set_id(uint64_t id)
	{
		char *at = &frame_[sizeof(uint32_t) + strlen(R"({"id":)")];

		memset(at, ' ', id_width);
		std::to_chars(at, at + id_width, id);
	}

private:
	static constexpr size_t id_width = 10;
	std::string frame_;
};

/* simdjson checks UTF-8 on either transport, so the channels scan nothing. */
class moved_connection
{
public:
	explicit moved_connection(int sock)
		: conn_(bslice::connection::from_fd(sock,
						    { BSLICE_CHANNEL_BYTES }))
	{
		close(sock);
		conn_.move_to_channels();
	}

	void send(const document &doc) { conn_.send(doc.text()); }
	bslice::message recv() { return conn_.recv(); }

private:
	bslice::connection conn_;
};

/* One call sends the length and the text, and one receives both if they have come. */
class framed_socket
{
public:
	struct message {
		std::string_view text;

		explicit operator bool() const { return text.data(); }
		std::string_view view() const { return text; }
	};

	framed_socket(int sock, size_t max_len, bool spin)
		: sock_(sock), spins_(spin ? 2000 : 0),
		  inbox_(sizeof(uint32_t) + max_len +
			 simdjson::SIMDJSON_PADDING)
	{
	}
	framed_socket(const framed_socket &) = delete;
	~framed_socket() { close(sock_); }

	void send(const document &doc)
	{
		for (std::string_view rest = doc.frame(); !rest.empty();)
			rest.remove_prefix(
				sys(::send(sock_, rest.data(), rest.size(), 0),
				    "send"));
	}
	/* The two sides take turns, so nothing follows the message. */
	message recv()
	{
		unsigned spins = spins_;
		size_t room = inbox_.size() - simdjson::SIMDJSON_PADDING,
		       filled = 0;
		uint32_t len = 0;

		while (filled < sizeof(len) + len) {
			ssize_t got = ::recv(sock_, &inbox_[filled],
					     room - filled,
					     spins ? MSG_DONTWAIT : 0);

			if (got < 0 && errno == EAGAIN) {
				spins--;
				continue;
			}
			if (!sys(got, "recv"))
				return {};
			filled += got;
			if (filled >= sizeof(len))
				memcpy(&len, inbox_.data(), sizeof(len));
		}
		return { { &inbox_[sizeof(len)], len } };
	}

private:
	int sock_;
	/* The server must come to rest while other entrants run. */
	unsigned spins_;
	std::vector<char> inbox_;
};

/* Returns the id. */
static uint64_t parse(std::string_view text, const char *member)
{
	static simdjson::dom::parser parser;
	simdjson::dom::element root = parser.parse(text.data(), text.size(),
						   false);

	if (simdjson::dom::array(root[member]).size() !=
	    document::records(text.size()))
		errx(1, "a message is wrong");
	return root["id"];
}

template <class Link>
static void serve(Link &link, size_t size)
{
	document reply(R"("result")", size);

	while (auto request = link.recv()) {
		reply.set_id(parse(request.view(), "params"));
		link.send(reply);
	}
}

template <class Link>
static void ask(Link &link, size_t size, uint64_t messages)
{
	document request(R"("method":"lint","params")", size);
	char run;

	while (read(STDIN_FILENO, &run, 1) == 1) {
		for (uint64_t id = 0; id < messages; id++) {
			request.set_id(id);
			link.send(request);
			if (parse(link.recv().view(), "result") != id)
				errx(1, "a reply has the wrong id");
		}
		sys(write(STDOUT_FILENO, "", 1), "write");
	}
}

static void pin(int nth)
{
	cpu_set_t set;
	int cpu = -1;

	sys(sched_getaffinity(0, sizeof(set), &set), "sched_getaffinity");
	if (CPU_COUNT(&set) <= nth)
		errx(1, "two CPUs are needed");
	for (int seen = 0; seen <= nth;) {
		cpu++;
		seen += !!CPU_ISSET(cpu, &set);
	}
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sys(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: json-rpc EXPERIMENT NAME SIZE MESSAGES");
	std::string_view name = argv[2];
	size_t size = std::stoul(argv[3]), messages = std::stoul(argv[4]);
	int socks[2], status;

	sys(socketpair(AF_UNIX, SOCK_STREAM, 0, socks), "socketpair");
	pid_t child = sys(fork(), "fork");
	bool server = !child;
	auto play = [&](auto &&link) {
		server ? serve(link, size) : ask(link, size, messages);
	};

	close(socks[!server]);
	pin(server);
	if (name == "bslice")
		play(moved_connection(socks[server]));
	else
		play(framed_socket(socks[server], size,
				   name == "spinning socket"));
	return !server && (waitpid(child, &status, 0) < 0 || status);
}
