"""Operations on images: filters, the field of view, skeletons and preprocessing."""
