#!/usr/bin/env bash
# Installs the last commit from its git URL into a clean environment, and uses it from outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --constraint "$checkout/requirements.lock" "git+file://$checkout"
test -s "$scratch"/venv/lib/python*/site-packages/isa_db/isa.sqlite

cd "$checkout"
GFXLENS_COMMAND="$scratch/venv/bin/gfxlens" .venv/bin/pytest --quiet tests/cli/test_serve.py tests/explorer/test_story.py
