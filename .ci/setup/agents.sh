#!/usr/bin/env bash
# The agent CLIs that tests/external runs, at the versions in docs/agents.md. About 1.5 GB.
# Name some to install only those: .ci/setup/agents.sh claude codex
set -euo pipefail
cd "$(dirname "$0")/../.."

tools="$PWD/.tools/agents"
platform="$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')"
mkdir -p "$tools/bin"

install() { # The package and its version, the program's name, and its path in node_modules.
    local folder="$tools/$1"
    if [[ ! -x "$folder/node_modules/$3" ]]; then
        mkdir -p "$folder"
        npm install --prefix "$folder" --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error "$1"
    fi
    ln -sf "$folder/node_modules/$3" "$tools/bin/$2"
}

# gemini needs node 20 or later.
if (($(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0) < 20)); then
    [[ -x "$tools/node/bin/node" ]] || micromamba create -q -y -p "$tools/node" -c conda-forge nodejs=24
    PATH="$tools/node/bin:$PATH"
fi
ln -sf "$(node -p process.execPath)" "$tools/bin/node"

# No install script runs, so native programs are linked by their own paths.
for name in ${@:-claude codex copilot gemini opencode}; do
    case "$name" in
        claude) install @anthropic-ai/claude-code@2.1.358 claude "@anthropic-ai/claude-code-$platform/claude" ;;
        codex) install @openai/codex@0.177.4 codex .bin/codex ;;
        copilot) install @github/copilot@1.0.102 copilot .bin/copilot ;;
        gemini) install @google/gemini-cli@0.72.0 gemini .bin/gemini ;;
        opencode) install opencode-ai@1.19.5 opencode "opencode-$platform/bin/opencode" ;;
        *) echo "There is no CLI $name to install." >&2 && exit 64 ;;
    esac
done
