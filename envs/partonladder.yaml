# For `snakemake --sdm conda`. The versions that enter a result's key are those of requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - dynesty==3.2.0
      - fonttools==4.69.1
      - h5py==3.16.0
      - HOPPET==2.3.0
      - jax==0.10.2
      - jaxlib==0.10.2
      - jinja2==3.1.6
      - LeProHQ==0.2.5
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - ml_dtypes==0.6.0
      - nnpdf_data==4.1.5
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.0.6
      - pillow==13.0.0
      - pineappl==1.5.0
      - pydantic==2.14.4
      - PyYAML==6.0.5
      - ruamel.yaml==0.19.1
      - scipy==1.17.1
