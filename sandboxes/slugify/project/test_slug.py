import unittest

from slug import slugify


class SlugifyTest(unittest.TestCase):
    def test_joins_words(self):
        self.assertEqual(slugify("Hello, World!"), "hello-world")

    def test_drops_accents(self):
        self.assertEqual(slugify("Crème brûlée"), "creme-brulee")
