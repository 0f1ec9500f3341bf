"""The agent: its loop, actor, learner and policies."""
