version: 1
name: example-cpp
plugin: [./plugin]
