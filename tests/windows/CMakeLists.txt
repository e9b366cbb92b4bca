# What the tests run under Wine.
