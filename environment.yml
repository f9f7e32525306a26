# Leave out the extra index for an NVIDIA card, or where it cannot be reached.
name: vessellib
channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - --extra-index-url https://download.pytorch.org/whl/cpu  # the CPU build of torch
      - --constraint constraints.txt
      - --editable .[book,dask,dicom,lab,test]
