"""nbgrader reads this when it is run from this folder. book/assignments.md has the commands."""

c = get_config()  # noqa: F821 (nbgrader supplies it)

c.CourseDirectory.course_id = "contrastive_learning"

# Seconds for one cell. A correct answer with Python loops is slow, and must not lose points.
c.Execute.timeout = 300

# By default a test fails if it writes to standard error, so a mere warning would cost points.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = r"\S"

# A test cell that was deleted by accident is put back.
c.OverwriteCells.add_missing_cells = True
