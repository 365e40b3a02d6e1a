"""The manual's examples run, one after another."""

import contextlib
import io
import os
import re
import warnings
from pathlib import Path

from test_runs import Case

PAGE = Path(__file__).resolve().parents[2] / "docs" / "python.md"


class Manual(Case):
    def test_the_examples_run_with_no_warning(self):
        text = PAGE.read_text()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        names = {}
        with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
            warnings.simplefilter("error")
            for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
                exec(example, names)
        self.assertAlmostEqual(names["fit"].draws["b"].mean(), 2, delta=0.5)
        self.assertRegex(printed.getvalue(), r"simulator failed at E=.*\n(.*\n)*600 draws")
        self.assertEqual(os.listdir(), [])
