"""Hooks for Claude Code, Codex and Gemini CLI. A prompt waits for them, so they load little."""
