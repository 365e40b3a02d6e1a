import pickle
import unittest

import variate


class Package(unittest.TestCase):
    def test_an_error_keeps_its_place_between_processes(self):
        error = pickle.loads(pickle.dumps(variate.Error("no such law", 2, 5)))
        self.assertEqual(str(error), "line 2, column 5: no such law")
