#!/usr/bin/env bash
# A second real language server for the navigation tests. pylsp comes with the dev extra.
set -euo pipefail
cd "$(dirname "$0")/../.."

mkdir -p .tools/lsp/bin
if [ ! -x .tools/lsp/node_modules/.bin/typescript-language-server ]; then
    npm install --silent --no-audit --no-fund --prefix .tools/lsp typescript@5 typescript-language-server@4
fi
# The tests' PATH has only the system's programs.
ln -sf "$(command -v node)" .tools/lsp/bin/node
