# The pages of results/, which also says what IMDB and RATINGS are. Corpora and trained models are kept in RUNS.
RUNS ?= runs/bench
SPEEDS = $(addprefix bench-,ngram lstm scale sweep graph encoder predict commands)
ACCURACIES = $(addprefix bench-,imdb attention kge-bert auto)
MEASURE = $(BIN)/python benchmarks

.NOTPARALLEL:
.PHONY: bench bench-speed $(SPEEDS) $(ACCURACIES)

bench: bench-speed $(ACCURACIES)
bench-speed: $(SPEEDS)
$(SPEEDS) $(ACCURACIES): $(RUNS)/imdb-corpus $(RUNS)/ratings-corpus .venv/installed-dev
bench-ngram bench-lstm bench-scale: .venv-peers/installed

bench-ngram:
	$(MEASURE)/ngram_speed.py $(RUNS)/imdb-corpus $(RUNS)/ratings-corpus --final
bench-lstm bench-sweep: bench-%:
	$(MEASURE)/$*_speed.py $(RUNS)/ratings-corpus --final
bench-scale bench-commands: bench-%:
	$(MEASURE)/$*.py $(RUNS)/ratings-corpus --final
bench-graph bench-encoder: bench-%:
	$(MEASURE)/$*_speed.py $(RUNS)/imdb-corpus --final
bench-predict:
	$(MEASURE)/predict_speed.py $(RUNS)/imdb-corpus $(RUNS) --final

bench-imdb:
	$(MEASURE)/imdb_models.py $(RUNS)/imdb-corpus $(RUNS) --final
bench-auto:
	$(MEASURE)/auto_accuracy.py $(RUNS)/imdb-corpus $(RUNS)/ratings-corpus $(RUNS) --final
bench-attention:
	$(BIN)/raysenti reproduce-attention $(RUNS)/ratings-corpus --workers 2 --sweep-budget 12m --out $(RUNS)/papers/attention --results results
bench-kge-bert:
	$(BIN)/raysenti reproduce-kge-bert $(RUNS)/imdb-corpus --out $(RUNS)/papers/kge-bert --results results

$(RUNS)/imdb-corpus: | .venv/installed-dev
	$(BIN)/raysenti prepare "$(or $(IMDB),$(error Give IMDB=FILE; see results/README.md))" --out $@

$(RUNS)/ratings-corpus: | .venv/installed-dev
	$(BIN)/raysenti prepare "$(or $(RATINGS),$(error Give RATINGS=FILE; see results/README.md))" --out $@

.venv-peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	@touch $@
