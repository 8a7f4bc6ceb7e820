# shellcheck shell=bash
# Set-up shared by the scripts, which source this file. Nothing here reads standard input, writes
# to standard output or changes directory.
#
#   TYCHO_BUILD  the build tree (default: build/ in the checkout)
#   TYCHO_CACHE  downloaded tools, shared by all checkouts (default: ~/.cache/tycho)
#   TYCHO_PEERS  the benchmark's Python environment (default: peers/ in the cache)
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath -m "${TYCHO_BUILD:-$root/build}")
cache=$(realpath -m "${TYCHO_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tycho}")
peers=$(realpath -m "${TYCHO_PEERS:-$cache/peers}")
setup=$root/scripts/setup

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# Runs a command and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || die "failed: $*"$'\n'"$output"
}

# need_packages GROUP...: installs what is missing of these groups of packages.txt.
need_packages() {
    # Elsewhere the user installs the equivalents, and CMake names any that it misses.
    command -v apt-get >/dev/null || return 0

    local installed group package missing=() as_root=()
    installed=$'\n'$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')$'\n'
    while read -r group package; do
        if [[ " $* " == *" $group "* && $installed != *$'\n'"installed $package"$'\n'* ]]; then
            missing+=("$package")
        fi
    done < <(grep '^[a-z]' "$setup/packages.txt")
    ((${#missing[@]})) || return 0

    say "installing missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "run this as root: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One unreachable source fails the update, yet the others may hold all that is needed.
    "${as_root[@]}" apt-get -qq update >&2 </dev/null || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}"
}

# provide DIR FUNCTION [FILE...]: calls `FUNCTION DIR`, unless it has already filled DIR with the
# same function text and the same FILEs.
provide() (
    local dir=$1 recipe=$2 stamp
    stamp=$dir/.ready-$({ declare -f "$recipe" && cat /dev/null "${@:3}"; } | cksum | tr ' ' -)
    mkdir -p "$dir"
    exec 7<"$dir"
    flock 7
    if [[ ! -e $stamp ]]; then
        say "setting up $dir"
        "$recipe" "$dir"
        touch "$stamp"
    fi
)

# pip_install PREFIX ARGUMENT...
pip_install() {
    quietly "$1/bin/python" -m pip install "${@:2}"
}

install_conda_client() {
    quietly python3 -m venv "$1"
    pip_install "$1" py-rattler==0.28.0
}

# conda_install PREFIX SPEC...
conda_install() {
    provide "$cache/conda-client" install_conda_client
    quietly "$cache/conda-client/bin/python" "$setup/conda_install.py" "$@"
}

install_test_python() {
    quietly python3 -m venv "$1"
    pip_install "$1" -r "$setup/test-requirements.txt"
}

# Exports TYCHO_PYTHON, the interpreter with which the tests generate expected values.
need_test_python() {
    if [[ -z ${TYCHO_PYTHON:-} ]]; then
        provide "$cache/test-python" install_test_python "$setup/test-requirements.txt"
        export TYCHO_PYTHON=$cache/test-python/bin/python
    fi
}

# Debian lacks most of these, and clang-format's output changes with its version.
install_linters() {
    conda_install "$1" stylua=2.5.2 lua-language-server=3.17.1 clang-format=14.0.6 ruff=0.16.9
}

need_linters() {
    provide "$cache/linters" install_linters
    PATH=$cache/linters/bin:$PATH
}

install_pytorch() {
    conda_install "$1" python=3.12 pip pytorch-cpu
    # PyTorch brings a NumPy built on MKL. The one that most people run is the wheel, on OpenBLAS.
    pip_install "$1" --force-reinstall --no-deps numpy
}

install_other_peers() {
    pip_install "$1" -r "$setup/peer-requirements.txt"
}

need_peers() {
    provide "$peers" install_pytorch
    provide "$peers" install_other_peers "$setup/peer-requirements.txt"
}

# configure [CMAKE_OPTION...]: a tree that exists keeps its generator and its other options.
# shellcheck disable=SC2120
configure() {
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} quietly cmake -S "$root" -B "$build" "$@"
}

# Brings the build tree up to date. The lock lets two scripts run in one pipeline.
build_tycho() (
    mkdir -p "$build"
    exec 7<"$build"
    flock 7
    [[ -e $build/bin/tycho ]] || say "building in $build"
    [[ -e $build/build.ninja || -e $build/Makefile ]] || configure
    quietly cmake --build "$build" --parallel "$(nproc)"
)
