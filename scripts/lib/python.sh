# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2154
# Virtual environments for building and testing the pip package. Needs common.sh.

# make_environment FOLDER PYTHON [VENV_OPTION]...  A fresh one.
make_environment() {
    "$2" -m venv --clear "${@:3}" "$1" || die "$2 cannot make a virtual environment (Debian: python3-venv)"
}

# install_in FOLDER [PIP_OPTION]... PACKAGE...
install_in() { "$1/bin/python" -m pip install --quiet --disable-pip-version-check "${@:2}"; }

# Debian's PyTorch, Dask and cv2 are for Debian's Python, which need not be the first on the PATH.
choose_python() {
    python=${XFLOW_PYTHON:-python3}
    if [[ -z ${XFLOW_PYTHON:-}${VIRTUAL_ENV:-}${CONDA_PREFIX:-} ]] && command -v apt-get >/dev/null; then
        python=/usr/bin/python3
        need python3-dev python3-venv python3-numpy
    fi
    python=$("$python" -c 'import sys; print(sys.executable)') || die "set XFLOW_PYTHON to a Python 3 that runs"
}

# need_tools NAME PACKAGE...  Sets tools to a cached environment of $python that has them.
need_tools() {
    tools=$cache/python-tools/$1-$(cksum <<<"$python $*" | cut -d ' ' -f 1)
    [[ ! -f $tools/complete ]] || return 0
    say "Installing ${*:2} in $tools"
    make_environment "$tools" "$python"
    install_in "$tools" "${@:2}"
    touch "$tools/complete"
}

# run_pytest FOLDER [PYTEST_OPTION]...  Tests the package that is installed there.
run_pytest() { "$1/bin/python" -B -m pytest -q -p no:cacheprovider -rsfE "$root/python/tests" "${@:2}"; }
