// SPDX-License-Identifier: MIT
//! Compiles libbslice from the checkout, and checks src/sys.rs against its headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const PROLOGUE: &str = "#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <bslice.h>
#define SAME(a, b) _Static_assert((a) == (b), \"src/sys.rs differs from the headers: \" #a)
#define FIELD(name, field) (((struct name *)0)->field)
typedef uint8_t u8; typedef uint32_t u32; typedef uint64_t u64; typedef int32_t i32;
typedef size_t usize; typedef void c_void; typedef char c_char;
";

/// Turns `name: Type` into a C declaration.
fn declare(name: &str, rust: &str) -> String {
    if let Some(target) = rust.strip_prefix("*mut ") {
        declare(&format!("*{name}"), target)
    } else if let Some(target) = rust.strip_prefix("*const ") {
        declare(&format!("const *{name}"), target)
    } else if let Some((item, count)) = rust.trim_start_matches('[').split_once("; ") {
        format!("{item} {name}[{count}")
    } else {
        format!("{rust} {name}")
    }
}

fn fields(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(|field| field.trim().trim_start_matches("pub ").split_once(": "))
}

/// Lays the struct out as `repr(C)` does, and compares that with the real one.
fn check_struct(name: &str, body: &str, aligned: bool) -> Vec<String> {
    let mut c = vec![format!("typedef struct {name} {name};")];
    if body.contains("_opaque") {
        return c;
    }
    let members: String = fields(body).map(|(field, rust)| declare(field, rust) + "; ").collect();
    let attribute = if aligned { "__attribute__((aligned(8)))" } else { "" };
    c.push(format!("struct rust_{name} {{ {members}}} {attribute};"));
    for measure in ["sizeof", "_Alignof"] {
        c.push(format!("SAME({measure}(struct {name}), {measure}(struct rust_{name}));"));
    }
    for (field, _) in fields(body).filter(|(field, _)| !field.starts_with('_')) {
        let field_in_c = field.trim_end_matches('_');
        let (real, ours) = (format!("{name}, {field_in_c}"), format!("rust_{name}, {field}"));
        c.push(format!("SAME(offsetof(struct {real}), offsetof(struct {ours}));"));
        c.push(format!("SAME(sizeof(FIELD({real})), sizeof(FIELD({ours})));"));
    }
    c
}

/// Restates src/sys.rs in C, for the target's own compiler to judge. A function is
/// declared a second time, which is an error if its type differs.
fn checks(sys: &str) -> Option<String> {
    let mut c = vec![PROLOGUE.to_string()];
    for (at, _) in sys.match_indices("pub ") {
        let (before, item) = (&sys[..at], &sys[at + "pub ".len()..]);
        if let Some(item) = item.strip_prefix("const ") {
            let (name, value) = (item.split_once(':')?.0, item.split_once(" = ")?.1);
            c.push(format!("SAME({name}, {});", value.split_once(';')?.0));
        } else if let Some(item) = item.strip_prefix("struct ") {
            let (name, body) = item.split_once('}')?.0.split_once(" {")?;
            c.extend(check_struct(name, body, before.ends_with("align(8))]\n")));
        } else if let Some(item) = item.strip_prefix("fn ") {
            let (name, rest) = item.split_once(';')?.0.split_once('(')?;
            let (list, result) = rest.split_once(')')?;
            let list: Vec<_> = fields(list).map(|(name, rust)| declare(name, rust)).collect();
            let call = format!("{name}({})", list.join(", "));
            // The first line fails if the headers have no such function.
            c.push(format!("_Static_assert(sizeof(&{name}), \"\");"));
            c.push(declare(&call, result.trim().strip_prefix("-> ").unwrap_or("void")) + ";");
        }
    }
    Some(c.join("\n"))
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"))
}

/// Reads a variable such as CC, which `CC_aarch64_unknown_linux_gnu` overrides.
fn setting(name: &str, default: &str) -> Vec<String> {
    let names = [format!("{name}_{}", var("TARGET").replace('-', "_")), name.to_string()];
    names.iter().for_each(|name| println!("cargo:rerun-if-env-changed={name}"));
    let value = names.iter().find_map(|name| env::var(name).ok());
    value.as_deref().unwrap_or(default).split_whitespace().map(String::from).collect()
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|err| panic!("{command:?}: {err}"));
    assert!(status.success(), "{command:?}: {status}");
}

fn main() {
    assert_eq!(var("CARGO_CFG_TARGET_OS"), "linux", "bslice is for Linux");
    let (top, out) = (Path::new("../.."), PathBuf::from(var("OUT_DIR")));
    let (library, includes) = ("userspace/lib", ["userspace/include", "uapi", "kmod/utf8"]);
    for path in includes.iter().chain(&[library, "userspace/rust/src/sys.rs"]) {
        println!("cargo:rerun-if-changed={}", top.join(path).display());
    }

    let mut sources = vec![out.join("sys.c")];
    let c = checks(include_str!("src/sys.rs")).expect("src/sys.rs has an item of unknown form");
    fs::write(&sources[0], c).unwrap();
    for entry in fs::read_dir(top.join(library)).expect("the crate must be in bslice's checkout") {
        let path = entry.unwrap().path();
        if path.extension() == Some("c".as_ref()) && !path.ends_with("old_symbols.c") {
            sources.push(path);
        }
    }
    sources[1..].sort();
    let object = |source: &PathBuf| out.join(source.file_name().unwrap()).with_extension("o");

    let cc = setting("CC", if var("CARGO_CFG_TARGET_ARCH") == "x86" { "cc -m32" } else { "cc" });
    let cflags = setting("CFLAGS", "");
    let compile = |source: &PathBuf| {
        run(Command::new(&cc[0])
            .args(&cc[1..])
            .args(["-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden", "-ffunction-sections"])
            .args(["-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"])
            .arg(format!("-DVERSION=\"{}\"", var("CARGO_PKG_VERSION")))
            .args(includes.map(|folder| format!("-I{}", top.join(folder).display())))
            .args(&cflags)
            .args(["-c".as_ref(), source.as_path(), "-o".as_ref(), &object(source)]))
    };
    let jobs: usize = var("NUM_JOBS").parse().unwrap();
    thread::scope(|scope| {
        for share in (0..jobs).map(|job| sources.iter().skip(job).step_by(jobs)) {
            scope.spawn(|| share.for_each(compile));
        }
    });

    // ar would keep the members whose sources have gone.
    let (ar, archive) = (setting("AR", "ar"), out.join("libbslice.a"));
    fs::remove_file(&archive).ok();
    run(Command::new(&ar[0]).arg("crs").arg(archive).args(sources[1..].iter().map(object)));
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=bslice");
}
