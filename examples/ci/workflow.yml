# A GitHub Actions workflow for a plugin's repository. Copy it to .github/workflows/.
# It expects Lanewise's source in the `lanewise` submodule, your manifest in `lanewise.yaml`,
# a lit suite like this folder's in `test`, and a CUDA program with its Makefile in `cuda`.
name: debugger
on: [push, pull_request]

permissions:
  contents: read
  checks: write

jobs:
  certify:
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install the tools
        run: |
          apt-get update
          apt-get install -y clang lld lldb-22 python3-lldb-22 llvm-22-tools
          cargo install --locked --path lanewise
      - name: Unpack LLDB 24, for the profile `client`
        run: |
          apt-get install -y mmdebstrap patchelf
          lanewise/scripts/unpack-debuggers
      - name: Debug kernels with no GPU
        run: lit-22 --verbose --xunit-xml-output lit.xml test
      - name: Check a CUDA program with no GPU
        if: ${{ !cancelled() }}
        working-directory: cuda
        run: |
          make NVCC="lanewise cuda"
          lanewise run ./app --check all --junit findings.xml
      - name: Certify the plugin
        if: ${{ !cancelled() }}
        run: LANEWISE_LLDB=~/.cache/lanewise/debuggers/bin/lldb-24 lanewise certify lanewise.yaml --report report
      - name: Publish the results
        if: ${{ !cancelled() }}
        uses: mikepenz/action-junit-report@v5
        with:
          report_paths: |
            lit.xml
            cuda/findings.xml
            report/junit.xml
          require_tests: true
      - name: Keep the full report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: certification
          path: report
