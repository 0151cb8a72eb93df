#!/usr/bin/env bash
# Builds the Jolt driver against an installed Jolt Physics 5.5, and prints its path. From the project's root:
#
#     micromamba create -y -p target/jolt -c conda-forge jolt-physics=5.5.0
#     SLAKE_JOLT=$(crates/slake-bench/jolt/build.sh target/jolt) cargo bench -p slake-bench hang
set -euo pipefail

config=${1:-}/lib/cmake/Jolt/JoltConfig.cmake
if [[ $# != 1 || ! -f $config ]]; then
    echo "usage: $0 PREFIX, where PREFIX holds lib/cmake/Jolt/JoltConfig.cmake" >&2
    exit 2
fi
prefix=$(realpath "$1")
source_folder=$(dirname "$(realpath "$0")")
driver=$(realpath -m "${CARGO_TARGET_DIR:-$source_folder/../../../target}/jolt-driver")

# Jolt's headers must see the flags that its library was built with. Its CMake package lists them; the entries that
# start with a backslash depend on the build type, and of those an optimised build has only NDEBUG.
listed() {
    sed -n "s/^ *INTERFACE_COMPILE_$1 \"\(.*\)\"$/\1/p" "$config" | sed 's/\\\$<\\\$<[^>]*>[^>]*>//g' | tr ';' '\n' | grep .
}
mapfile -t definitions < <(listed DEFINITIONS)
mapfile -t options < <(listed OPTIONS)

mkdir -p "$(dirname "$driver")"
"${CXX:-c++}" -std=c++17 -O2 -Wall -Wextra -DNDEBUG "${definitions[@]/#/-D}" "${options[@]}" \
    -isystem "$prefix/include" "$source_folder/driver.cpp" -o "$driver" \
    -L "$prefix/lib" -Wl,-rpath,"$prefix/lib" -lJolt
echo "$driver"
