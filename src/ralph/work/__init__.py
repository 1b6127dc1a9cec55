"""The Work seam: what is next, and is it done?"""
