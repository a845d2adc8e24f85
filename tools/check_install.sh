#!/usr/bin/env bash
# Installs the last commit from its git URL into a clean environment, with the lowest version of each dependency that
# pyproject.toml allows, and uses it from outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$checkout"
sed -nE '/^dependencies = /,/^]/ s/^ *"([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > "$scratch/lowest.txt"
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --constraint "$scratch/lowest.txt" "git+file://$checkout"
test -s "$scratch"/venv/lib/python*/site-packages/isa_db/isa.sqlite

GFXLENS_COMMAND="$scratch/venv/bin/gfxlens" .venv/bin/pytest --quiet \
    tests/test_installed.py tests/cli/test_serve.py tests/explorer/test_story.py
