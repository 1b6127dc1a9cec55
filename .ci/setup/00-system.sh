#!/usr/bin/env bash
# Debian packages for the slow tests.
set -euo pipefail

missing=()
for pair in tmux:tmux ssh-keygen:openssh-client npm:npm chromium:chromium chromedriver:chromium-driver podman:podman \
    runc:runc ip:iproute2 rg:ripgrep; do
    command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
done
if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi
