version: 1
name: example-python
plugin: [python3, plugin.py]
