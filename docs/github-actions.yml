# Copy to .github/workflows/kernels.yml in the repository that holds your kernels.
name: Kernels

on: pull_request

permissions:
  contents: read

concurrency:
  group: kernels-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # A fork's code should not run on a machine of your own.
    if: github.event.pull_request.head.repo.full_name == github.repository
    # A runner with a GPU to itself, CUDA Toolkit 13, and kbench on its PATH.
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          # A pull request is checked out as a merge commit, whose first parent is its base.
          fetch-depth: 2

      - name: Check and time the kernels against the base
        run: |
          kbench run bench/suite.json --device cuda --against HEAD^ \
            --out gate.md --out gate.xml --out report.json --out report.html

      - name: Show the outcome
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: kbench
          path: |
            gate.xml
            report.json
            report.html
