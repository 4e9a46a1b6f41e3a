#!/usr/bin/env bash
# Makes Rust's standard library for a target from conda-forge's copy of its source, and prints the folder for
# `--sysroot`. It is for machines where `rustup target add` is not possible.
#
#     xtask/sysroot.sh check TARGET    # enough for `cargo check`, for any target
#     xtask/sysroot.sh build TARGET    # enough to link, for this machine's musl target. Needs Debian's musl-tools
set -euo pipefail
cd "$(dirname "$0")/.."
case "$#:${1-}:${2-}" in
2:check:* | "2:build:$(uname -m)-unknown-linux-musl") ;;
*) echo "usage: $0 check TARGET, or $0 build $(uname -m)-unknown-linux-musl" >&2 && exit 2 ;;
esac
mode=$1 target=$2
rust=$(rustc --version | cut -d ' ' -f 2)
work=$PWD/target/sysroots/$rust
source=$work/source/lib/rustlib/src/rust
sysroot=$work/$mode-$target
libraries=$sysroot/lib/rustlib/$target/lib

compile_standard_library() {
  if [ ! -d "$source" ]; then
    micromamba create --yes --quiet --override-channels --channel conda-forge --no-deps --prefix "$work/source" "rust-src=$rust"
  fi
  # The standard library uses unstable features. Bitcode lets the providers' link-time optimisation include it.
  local flags=(-Zforce-unstable-if-unmarked -Cembed-bitcode=yes --cap-lints=warn "--remap-path-prefix=$source=rust"
    "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo")
  RUSTC_BOOTSTRAP=1 CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") cargo "$mode" --quiet --locked --release \
    --manifest-path "$source/library/std/Cargo.toml" --features backtrace,panic-unwind \
    --target "$target" --target-dir "$work/$mode"
  find "$work/$mode/$target/release/deps" \( -name '*.rlib' -o -name '*.rmeta' \) -exec cp {} "$libraries" \;
}

# What rustup's musl target brings besides: the C library, the start-up objects, LLVM's unwinder, and the helpers
# that C code calls, such as __popcountdi2. GCC's library stands in for those.
add_c_runtime() {
  local unwind=$source/src/llvm-project/libunwind
  mkdir -p "$libraries/self-contained" "$work/unwind"
  cp "/usr/lib/$(uname -m)-linux-musl"/{*.o,libc.a} "$(cc -print-file-name=crtbeginS.o)" \
    "$(cc -print-file-name=crtendS.o)" "$libraries/self-contained"
  cd "$work/unwind"
  local compile=(musl-gcc -c -O2 -fPIC -funwind-tables -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY "-I$unwind/include")
  "${compile[@]}" -fexceptions "$unwind"/src/{UnwindLevel1*.c,UnwindRegisters*.S}
  "${compile[@]}" -fno-exceptions -fno-rtti -nostdinc++ "$unwind/src/libunwind.cpp"
  ar rcs "$libraries/self-contained/libunwind.a" ./*.o
  printf '%s\n' "open $libraries/self-contained/libc.a" "addlib $(cc -print-libgcc-file-name)" save end | ar -M
}

if [ ! -e "$sysroot/.complete" ]; then
  mkdir -p "$libraries"
  compile_standard_library >&2
  [ "$mode" = check ] || add_c_runtime >&2
  touch "$sysroot/.complete"
fi
echo "$sysroot"
