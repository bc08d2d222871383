on: pull_request
jobs:
  policy:
    runs-on: ubuntu-latest
    env:
      OPENAI_BASE_URL: ${{ vars.MODEL_URL }}
      OPENAI_API_KEY: ${{ secrets.MODEL_KEY }}
      MODEL: ${{ vars.MODEL }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install -r requirements.txt  # your own, with valuegym in it
      - run: valuegym run cases --system-prompt prompt.md --model "$MODEL" --out run
      - if: ${{ !cancelled() }}
        run: valuegym test run --policy policy.yaml --baseline baseline.yaml --threshold 0.75 --markdown "$GITHUB_STEP_SUMMARY"
