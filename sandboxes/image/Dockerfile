# The stock image for --isolation docker or podman:  docker build -t ralph-sandbox:latest sandboxes/image
# For a project's own toolchain, start another image from this one and name it with --sandbox-image.
ARG BASE=node:24-bookworm-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bash build-essential ca-certificates curl git jq procps python3 python3-pip python3-venv ripgrep \
    && rm -rf /var/lib/apt/lists/*

# npm 12 runs no install script unless it is named, and claude's and opencode's put their programs in place.
ARG CLIS="@anthropic-ai/claude-code @openai/codex @github/copilot @google/gemini-cli opencode-ai"
RUN npm install --global --allow-scripts=@anthropic-ai/claude-code,opencode-ai ${CLIS} && npm cache clean --force

ENV LANG=C.UTF-8
