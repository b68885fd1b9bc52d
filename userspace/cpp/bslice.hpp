// SPDX-License-Identifier: MIT
/*
 * libbslice for C++17. A function takes the arguments of the C call that it wraps, and
 * libbslice(3) has their meaning, the errors, and the rules for threads and fork(2).
 * Sizes and flags that could be confused go in an options struct. For any other C call,
 * native() lends the C object.
 *
 * Whatever can fail takes an error pointer last. Given one, it never throws: it sets or
 * clears the error, and on failure returns an empty object, false or -1. Given none, it
 * throws std::system_error, or under -fno-exceptions prints the cause and aborts. A
 * program that mixes files built with and without that option may get either.
 *
 * Owners can be moved, and not copied. One that was default-made or moved from is empty.
 * An empty string or slice is usable. Any other tests false, and has no C object to call.
 */
#ifndef BSLICE_HPP
#define BSLICE_HPP

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <poll.h>
#include <sys/socket.h>

#include <bslice.h>

/* Lets clang warn of a view that outlives a temporary. */
#if __has_cpp_attribute(clang::lifetimebound)
#define BSLICE_BORROWS [[clang::lifetimebound]]
#else
#define BSLICE_BORROWS
#endif

namespace bslice
{

/* A failure, or none. It keeps its cause through later calls, and in other threads. */
class error
{
public:
	error() = default;
	/* @result is the negative result of this thread's last C call. */
	explicit error(int result) noexcept : value_(-result), cause_(bslice_take_cause(result)) {}

	explicit operator bool() const noexcept { return value_; }
	/* An errno value, or 0. */
	int value() const noexcept { return value_; }
	std::error_code code() const noexcept { return { value_, std::generic_category() }; }
	const char *what() const noexcept { return cause_ ? cause_ : strerror(value_); }

	[[noreturn, gnu::cold, gnu::noinline]] void raise() const
	{
#ifdef __cpp_exceptions
		throw cause_ ? std::system_error(code(), cause_) : std::system_error(code());
#else
		std::fprintf(stderr, "bslice: %s\n", what());
		std::abort();
#endif
	}

private:
	int value_ = 0;
	const char *cause_ = nullptr;
};

/* Treats the result of a C call as the functions here do. Returns whether it succeeded. */
inline bool check(ssize_t result, error *err = nullptr)
{
	if (err)
		*err = result < 0 ? error(int(result)) : error();
	else if (result < 0)
		error(int(result)).raise();
	return result >= 0;
}

/* Any duration, rounded up to milliseconds, and held between 0 and INT_MAX of them. */
class timeout
{
public:
	/* No limit. */
	constexpr timeout() = default;
	template <class Rep, class Period>
	constexpr timeout(std::chrono::duration<Rep, Period> wait) noexcept : ms_(INT_MAX)
	{
		/* No duration overflows a double. */
		using real = std::chrono::duration<double, std::milli>;
		double ms = real(wait).count();

		if (!(ms > 0))
			ms_ = 0;
		else if (ms < INT_MAX)
			ms_ = int(ms) + (int(ms) < ms);
	}

	constexpr int native() const noexcept { return ms_; }

private:
	int ms_ = BSLICE_FOREVER;
};

inline constexpr timeout forever;

/* In both, 0 asks for the default. Flags come first, so { BSLICE_CHANNEL_BYTES } is right. */
struct conn_options {
	unsigned flags = 0;
	size_t max_len = 0;
};

struct channel_options {
	unsigned flags = 0;
	size_t max_len = 0;
	size_t capacity = 0;
};

namespace detail
{

template <auto Free>
struct calls {
	template <class T>
	void operator()(T *object) const noexcept
	{
		Free(object);
	}
};

template <class T, auto Free>
class owner
{
public:
	owner() = default;
	/* Takes over an object that a C call made. */
	explicit owner(T *object) noexcept : object_(object) {}

	explicit operator bool() const noexcept { return bool(object_); }
	T *native() const noexcept { return object_.get(); }

private:
	std::unique_ptr<T, calls<Free>> object_;
};

/* A receiver or a connection. Its owner and each of its messages hold a reference. */
struct source {
	bslice_receiver *rx;
	bslice_conn *conn;
	std::atomic<size_t> references;
};

[[gnu::noinline]] inline void destroy(source *from) noexcept
{
	bslice_receiver_free(from->rx);
	bslice_conn_free(from->conn);
	delete from;
}

inline void put(source *from) noexcept
{
	if (from->references.fetch_sub(1, std::memory_order_acq_rel) == 1)
		destroy(from);
}

using source_ref = std::unique_ptr<source, calls<put>>;

/* @make is the C call that fills it. */
template <class Make>
source_ref new_source(error *err, Make make)
{
	source_ref made(new (std::nothrow) source{ nullptr, nullptr, { 1 } });

	if (!check(made ? make(*made) : -ENOMEM, err))
		made.reset();
	return made;
}

inline int fd_or_fail(int result, error *err)
{
	return check(result, err) ? result : -1;
}

/* An argument: a C string or a std::string. C would cut one that holds a NUL short. */
class path
{
public:
	path(const char *name) noexcept : name_(name) {}
	path(const std::string &name) noexcept
		: name_(name.c_str()), has_nul_(name.find('\0') != std::string::npos)
	{
	}

	const char *name() const noexcept { return name_; }
	bool has_nul() const noexcept { return has_nul_; }

private:
	const char *name_;
	bool has_nul_ = false;
};

} // namespace detail

class message;
class slice;
class string;

/* What strings and slices have in common. */
class buffer
{
public:
	size_t size() const noexcept { return buf_.len; }
	/* A string or a slice must stay one, and a string must stay mapped. */
	bslice_buf *native() noexcept { return &buf_; }
	const bslice_buf *native() const noexcept { return &buf_; }

	/* Returns a descriptor, which the caller must close. */
	int share(unsigned rights = 0, unsigned flags = 0, error *err = nullptr)
	{
		return detail::fd_or_fail(bslice_buf_share(&buf_, rights, flags), err);
	}
	bool to_socket(int sock, unsigned rights = 0, unsigned flags = 0, error *err = nullptr)
	{
		return check(bslice_buf_send(&buf_, sock, rights, flags), err);
	}

private:
	friend class message;
	friend class slice;
	friend class string;

	buffer() = default;
	buffer(buffer &&other) noexcept : buf_(std::exchange(other.buf_, {})) {}
	buffer &operator=(buffer &&other) noexcept
	{
		buffer old(std::move(other));

		std::swap(buf_, old.buf_);
		return *this;
	}
	~buffer() { bslice_buf_close(&buf_); }

	/* Reslicing takes a pointer that is not const, but does not change a string. */
	mutable bslice_buf buf_ = {};
};

/*
 * An argument: a string, a slice, a message, or whatever gives a std::string_view. Binary
 * data is a contiguous container, such as a std::vector, or { pointer, bytes }. The braces
 * matter: in send(chars, n), chars ends at its NUL and n is the tag.
 */
class span
{
public:
	span(bslice_span bytes) noexcept : raw_(bytes) {}
	span(const buffer &buf) noexcept : raw_(bslice_span_buf(buf.native())) {}
	span(const message &msg) noexcept;
	span(std::string_view text) noexcept : raw_(bslice_span_mem(text.data(), text.size())) {}
	template <class T,
		  class = std::enable_if_t<std::is_convertible_v<const T &, std::string_view>>>
	span(const T &text) : span(std::string_view(text))
	{
	}
	span(const void *bytes, size_t len) noexcept : raw_(bslice_span_mem(bytes, len)) {}
	template <class T,
		  class Item = std::remove_pointer_t<decltype(std::declval<const T &>().data())>,
		  class = decltype(std::declval<const T &>().size()),
		  class = std::enable_if_t<std::is_trivially_copyable_v<Item> &&
					   !std::is_convertible_v<const T &, std::string_view>>>
	span(const T &items) : span(items.data(), items.size() * sizeof(Item))
	{
	}

	const bslice_span &native() const noexcept { return raw_; }

private:
	bslice_span raw_;
};

/* Bytes that nobody can change. It is always mapped, so threads may share a const one. */
class string : public buffer
{
public:
	string() = default;
	explicit string(const span &src, error *err = nullptr)
	{
		map(bslice_string_from(&buf_, src.native()), err);
	}
	static string from_fd(int fd, size_t max_len, error *err = nullptr)
	{
		string made;

		made.map(bslice_buf_from_fd(&made.buf_, fd, BSLICE_TYPE_STRING, max_len), err);
		return made;
	}
	static string from_socket(int sock, size_t max_len, error *err = nullptr)
	{
		string made;

		made.map(bslice_buf_recv(&made.buf_, sock, BSLICE_TYPE_STRING, max_len), err);
		return made;
	}

	/* It outlasts a move of the string. */
	std::string_view view() const noexcept BSLICE_BORROWS
	{
		return { reinterpret_cast<const char *>(buf_.ptr), buf_.len };
	}
	bslice_facts facts(error *err = nullptr) const
	{
		bslice_facts found = {};

		check(bslice_span_facts(bslice_span_buf(&buf_), &found), err);
		return found;
	}
	string window(size_t lo, size_t hi, unsigned rights = 0, error *err = nullptr) const
	{
		string made;

		/* With no handle, the C call would make a slice. */
		made.map(buf_.type ?
				 bslice_buf_window(&made.buf_, &buf_, lo, hi, rights) :
				 bslice_string_from(&made.buf_, bslice_span_range(&buf_, lo, hi)),
			 err);
		return made;
	}

private:
	friend class slice;
	friend class message;

	/* Follows the C call that has filled buf_, or failed to. */
	bool map(int result, error *err)
	{
		if (check(result < 0 ? result : bslice_buf_map(&buf_), err))
			return true;
		bslice_buf_close(&buf_);
		return false;
	}
};

/* Go's []byte. Its pointer and views last until it grows, is frozen or is destroyed. */
class slice : public buffer
{
public:
	slice() = default;
	slice(size_t len, size_t cap, error *err = nullptr)
	{
		check(bslice_buf_make(&buf_, len, cap), err);
	}
	static slice from_fd(int fd, size_t max_len, error *err = nullptr)
	{
		slice made;

		check(bslice_buf_from_fd(&made.buf_, fd, BSLICE_TYPE_SLICE, max_len), err);
		return made;
	}
	static slice from_socket(int sock, size_t max_len, error *err = nullptr)
	{
		slice made;

		check(bslice_buf_recv(&made.buf_, sock, BSLICE_TYPE_SLICE, max_len), err);
		return made;
	}

	size_t capacity() const noexcept { return buf_.cap; }
	/* These two map it, which a window's rights may not allow. data() is for writing. */
	std::string_view view(error *err = nullptr) BSLICE_BORROWS
	{
		if (!check(bslice_buf_map(&buf_), err))
			return {};
		return { reinterpret_cast<const char *>(buf_.ptr), buf_.len };
	}
	char *data(error *err = nullptr) BSLICE_BORROWS
	{
		bool writable = !buf_.type || buf_.rights & BSLICE_RIGHT_WRITE;

		if (!check(writable ? bslice_buf_map(&buf_) : -EACCES, err))
			return nullptr;
		return reinterpret_cast<char *>(buf_.ptr);
	}
	bool set_len(size_t len, error *err = nullptr)
	{
		return check(bslice_buf_set_len(&buf_, len), err);
	}
	bool reserve(size_t room, error *err = nullptr)
	{
		return check(bslice_buf_reserve(&buf_, room), err);
	}
	bool append(const span &src, error *err = nullptr)
	{
		const bslice_span &from = src.native();
		const void *bytes = reinterpret_cast<const void *>(from.offset);

		if (from.type == BSLICE_SPAN_MEMORY)
			return check(bslice_buf_append(&buf_, bytes, from.len), err);
		return check(bslice_buf_append_span(&buf_, from), err);
	}
	slice window(size_t lo, size_t hi, unsigned rights = 0, error *err = nullptr)
	{
		slice made;

		check(bslice_buf_window(&made.buf_, &buf_, lo, hi, rights), err);
		return made;
	}
	/* On success the slice is left empty. */
	string freeze(unsigned flags = 0, error *err = nullptr)
	{
		string made;

		if (made.map(bslice_string_freeze(&made.buf_, &buf_, flags), err))
			bslice_buf_close(&buf_);
		return made;
	}
};

/* Its slices come back once they, and the strings made of them, are gone everywhere. */
class recycler : public detail::owner<bslice_recycler, bslice_recycler_free>
{
public:
	using owner::owner;
	recycler() = default;
	explicit recycler(size_t max_bytes, error *err = nullptr)
	{
		bslice_recycler *made;

		if (check(bslice_recycler_new(&made, max_bytes), err))
			*this = recycler(made);
	}

	int fd() const noexcept { return bslice_recycler_fd(native()); }
	slice get(size_t size, timeout wait = forever, error *err = nullptr)
	{
		slice made;

		check(bslice_recycler_get(native(), made.native(), size, wait.native()), err);
		return made;
	}
};

/*
 * It is released when destroyed, in any order and by any thread. Until then its bytes
 * stay where they are, and its receiver or connection stays open, even with no owner.
 */
class message
{
public:
	message() noexcept : raw_() {}
	message(message &&other) noexcept
		: raw_(std::exchange(other.raw_, {})), from_(std::move(other.from_))
	{
	}
	message &operator=(message &&other) noexcept
	{
		message old(std::move(other));

		std::swap(raw_, old.raw_);
		std::swap(from_, old.from_);
		return *this;
	}
	~message()
	{
		if (from_ && from_->rx)
			bslice_receiver_release_one(from_->rx, &raw_);
		else if (from_)
			bslice_conn_release(from_->conn, &raw_);
	}

	explicit operator bool() const noexcept { return bool(from_); }
	const bslice_message *native() const noexcept { return &raw_; }
	/* A NUL and 64 readable bytes follow it. For slices, see struct bslice_message. */
	std::string_view view() const noexcept BSLICE_BORROWS
	{
		return { reinterpret_cast<const char *>(raw_.ptr), raw_.ptr ? raw_.len : 0 };
	}
	bslice_facts facts() const noexcept { return raw_.facts; }
	uint64_t tag() const noexcept { return raw_.tag; }
	uint64_t badge() const noexcept { return raw_.badge; }
	/* Whether this is the notice that the badge's last sender has closed. */
	bool gone() const noexcept { return raw_.flags & BSLICE_RECORD_GONE; }

	/* An attached string is not copied. Anything else is. */
	string keep(error *err = nullptr) const
	{
		string made;
		int result = keep_in(made);

		if (!result && raw_.attached == BSLICE_TYPE_SLICE)
			result = bslice_string_from(&made.buf_, bslice_span_buf(&made.buf_));
		made.map(result, err);
		return made;
	}
	/* The slice that was attached, under BSLICE_RECEIVE_SLICES. */
	slice keep_slice(error *err = nullptr) const
	{
		slice made;

		check(raw_.attached == BSLICE_TYPE_SLICE ? keep_in(made) : -EBADFD, err);
		return made;
	}

private:
	friend class receiver;
	friend class connection;
	friend class span;

	template <class Recv, class End>
	message(detail::source &from, Recv recv, End *end, timeout wait, error *err)
	{
		int result = recv(end, &raw_, wait.native());

		if (result) {
			raw_ = {};
		} else {
			from.references.fetch_add(1, std::memory_order_relaxed);
			from_.reset(&from);
		}
		/* End of file is no error, and its cause must not pass for a later one's. */
		if (result == -EPIPE)
			bslice_take_cause(std::exchange(result, 0));
		check(result, err);
	}
	int keep_in(buffer &dst) const noexcept
	{
		if (!from_)
			return -ENOENT;
		if (from_->rx)
			return bslice_receiver_keep(from_->rx, &raw_, &dst.buf_);
		return bslice_conn_keep(from_->conn, &raw_, &dst.buf_);
	}

	bslice_message raw_;
	detail::source_ref from_;
};

inline span::span(const message &msg) noexcept
	: span(msg && msg.from_->rx ? bslice_receiver_span(msg.from_->rx, &msg.raw_) :
				      bslice_span_mem(msg.raw_.ptr, msg.raw_.len))
{
}

class sender : public detail::owner<bslice_sender, bslice_sender_free>
{
public:
	using owner::owner;
	static sender from_fd(int fd, error *err = nullptr)
	{
		bslice_sender *made = nullptr;

		check(bslice_sender_from_fd(&made, fd), err);
		return sender(made);
	}
	static sender from_socket(int sock, error *err = nullptr)
	{
		bslice_sender *made = nullptr;

		check(bslice_sender_from_socket(&made, sock), err);
		return sender(made);
	}

	int fd() const noexcept { return bslice_sender_fd(native()); }
	bool to_socket(int sock, error *err = nullptr) const
	{
		return check(bslice_sender_to_socket(native(), sock), err);
	}
	bool open_lane(size_t capacity = 0, error *err = nullptr)
	{
		return check(bslice_sender_open_lane(native(), capacity), err);
	}
	bool send(const span &src, uint64_t tag = 0, timeout wait = forever,
		  error *err = nullptr) const
	{
		return check(bslice_sender_send(native(), src.native(), tag, wait.native()), err);
	}
	bool attach(buffer &buf, unsigned rights = 0, uint64_t tag = 0, timeout wait = forever,
		    error *err = nullptr) const
	{
		return check(bslice_sender_attach(native(), buf.native(), rights, tag,
						  wait.native()),
			     err);
	}
};

class receiver
{
public:
	receiver() = default;
	explicit receiver(const channel_options &options, error *err = nullptr)
		: self_(detail::new_source(err, [&](detail::source &made) {
			  return bslice_receiver_new(&made.rx, options.capacity, options.max_len,
						     options.flags);
		  }))
	{
	}

	explicit operator bool() const noexcept { return bool(self_); }
	bslice_receiver *native() const noexcept { return self_ ? self_->rx : nullptr; }
	int fd() const noexcept { return bslice_receiver_fd(native()); }
	sender new_sender(uint64_t badge = 0, error *err = nullptr) const
	{
		bslice_sender *made = nullptr;

		check(bslice_sender_new(&made, native(), badge), err);
		return sender(made);
	}
	bool set(bslice_option option, uint64_t value, error *err = nullptr)
	{
		return check(bslice_receiver_set(native(), option, value), err);
	}
	bool cut_off(uint64_t badge, error *err = nullptr)
	{
		return check(bslice_receiver_cut_off(native(), badge), err);
	}
	/* At end of file the message tests false, and there is no error. */
	message recv(timeout wait = forever, error *err = nullptr)
	{
		return { *self_, bslice_receiver_recv, self_->rx, wait, err };
	}

private:
	detail::source_ref self_;
};

/* A new channel, and its first sender, whose badge is 0. */
inline std::pair<sender, receiver> channel(const channel_options &options = {},
					   error *err = nullptr)
{
	receiver rx(options, err);
	sender tx = rx ? rx.new_sender(0, err) : sender();

	if (!tx)
		return {};
	return { std::move(tx), std::move(rx) };
}

class connection;
inline connection connect(detail::path path, const conn_options &options = {},
			  timeout wait = forever, error *err = nullptr);

class connection
{
public:
	connection() = default;
	static connection from_fd(int fd, const conn_options &options = {}, error *err = nullptr)
	{
		return { err, [&](detail::source &made) {
				return bslice_conn_from_fd(&made.conn, fd, options.max_len,
							   options.flags);
			} };
	}

	explicit operator bool() const noexcept { return bool(self_); }
	bslice_conn *native() const noexcept { return self_ ? self_->conn : nullptr; }
	bool has_moved() const noexcept { return bslice_conn_has_moved(native()); }
	bslice_peer peer(error *err = nullptr) const
	{
		bslice_peer found = { 0, uid_t(-1), gid_t(-1) };

		check(bslice_conn_peer(native(), &found), err);
		return found;
	}
	/* Wait for it to be readable, whatever @events are. */
	int fd(int events, error *err = nullptr)
	{
		return detail::fd_or_fail(bslice_conn_fd(native(), events), err);
	}
	/*
	 * With a timeout, these two may succeed and leave the end of the message for flush().
	 * Destroying the connection before that loses the message silently.
	 */
	bool send(const span &src, uint64_t tag = 0, timeout wait = forever,
		  error *err = nullptr) const
	{
		return check(bslice_conn_send(native(), src.native(), tag, wait.native()), err);
	}
	bool attach(buffer &buf, unsigned rights = 0, uint64_t tag = 0, timeout wait = forever,
		    error *err = nullptr) const
	{
		return check(bslice_conn_attach(native(), buf.native(), rights, tag, wait.native()),
			     err);
	}
	bool flush(timeout wait = forever, error *err = nullptr) const
	{
		return check(bslice_conn_flush(native(), wait.native()), err);
	}
	/* At end of file the message tests false, and there is no error. */
	message recv(timeout wait = forever, error *err = nullptr)
	{
		return { *self_, bslice_conn_recv, self_->conn, wait, err };
	}
	bool shutdown(int how = SHUT_WR, error *err = nullptr)
	{
		return check(bslice_conn_shutdown(native(), how), err);
	}
	/* bslice_conn_move() */
	bool move_to_channels(timeout wait = forever, error *err = nullptr)
	{
		return check(bslice_conn_move(native(), wait.native()), err);
	}

private:
	friend class listener;
	friend connection connect(detail::path, const conn_options &, timeout, error *);

	template <class Make>
	connection(error *err, Make make) : self_(detail::new_source(err, make))
	{
	}

	detail::source_ref self_;
};

class listener : public detail::owner<bslice_listener, bslice_listener_free>
{
public:
	using owner::owner;
	static listener from_fd(int fd, const conn_options &options = {}, error *err = nullptr)
	{
		bslice_listener *made = nullptr;

		check(bslice_listener_from_fd(&made, fd, options.max_len, options.flags), err);
		return listener(made);
	}

	int fd() const noexcept { return bslice_listener_fd(native()); }
	connection accept(timeout wait = forever, error *err = nullptr) const
	{
		return { err, [&](detail::source &made) {
				return bslice_listener_accept(native(), &made.conn, wait.native());
			} };
	}
};

inline listener listen(detail::path path, const conn_options &options = {}, error *err = nullptr)
{
	bslice_listener *made = nullptr;

	check(path.has_nul() ? -EINVAL :
			       bslice_listen(&made, path.name(), options.max_len, options.flags),
	      err);
	return listener(made);
}

inline connection connect(detail::path path, const conn_options &options, timeout wait, error *err)
{
	return { err, [&](detail::source &made) {
			if (path.has_nul())
				return -EINVAL;
			return bslice_connect(&made.conn, path.name(), options.max_len,
					      options.flags, wait.native());
		} };
}

inline connection connect(detail::path path, timeout wait, error *err = nullptr)
{
	return connect(path, conn_options(), wait, err);
}

} // namespace bslice

#undef BSLICE_BORROWS

#endif
