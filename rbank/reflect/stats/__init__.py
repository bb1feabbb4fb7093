"""The statistics behind the findings. They know nothing of episodes."""
