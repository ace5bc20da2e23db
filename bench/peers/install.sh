#!/bin/sh
# Installs the peers from conda-forge into DIR/openblas, DIR/mkl, DIR/forecast and DIR/r. An
# environment can hold only one BLAS, and statsforecast pins its own NumPy.
set -eu
dir=${1:?usage: install.sh DIR}
micromamba create -y -p "$dir/openblas" -c conda-forge python=3.11 threadpoolctl \
	scikit-learn george celerite2 statsmodels lightgbm ruff mypy "libblas=*=*openblas"
micromamba create -y -p "$dir/mkl" -c conda-forge python=3.11 threadpoolctl \
	gpytorch botorch optuna greenlet "pytorch=*=cpu*" "libblas=*=*mkl"
micromamba create -y -p "$dir/forecast" -c conda-forge python=3.11 threadpoolctl statsforecast
micromamba create -y -p "$dir/r" -c conda-forge r-gstat
