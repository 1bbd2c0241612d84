snugc_stage(simplify SOURCES activations.cc identities.cc pads.cc simplify.cc USES ops)
