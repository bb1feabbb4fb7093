"""Finding the lessons that suit a task. A search uses plain Python alone; numpy is for building."""
