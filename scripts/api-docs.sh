#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the API reference and the tutorials with Doxygen. Any warning fails.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

need doxygen:doxygen texlive-binaries:bibtex perl:perl

export XFLOW_DOC_DIR=$build_dir/doc
# BibTeX alone, without the rest of TeX, has no search paths.
export BIBINPUTS=.: BSTINPUTS=.:
mkdir -p "$XFLOW_DOC_DIR"
cd "$root"
doxygen doc/Doxyfile
echo "Reference: $XFLOW_DOC_DIR/html/group__xflow.html"
echo "Tutorials: $XFLOW_DOC_DIR/html/pages.html"
