"""The names that ONNX Runtime's `disabled_optimizers` takes. It ignores one that it does not know."""

# Of two passes that a fault needs, the earlier one here is blamed. So the fusions come first, and the passes
# that mostly prepare a graph for others come last.
KNOWN_PASSES = """
    EmbedLayerNormFusion AttentionFusion GroupQueryAttentionFusion BiasSkipLayerNormFusion
    SkipLayerNormFusion BiasGeluFusion FastGeluFusion QuickGeluFusion GeluFusion GeluFusionL1 GeluFusionL2
    SimplifiedLayerNormFusion LayerNormFusion LayerNormFusionL1 LayerNormFusionL2 BiasSoftmaxFusion
    BiasDropoutFusion GemmActivationFusion GemmSumFusion GemmTransposeFusion MatMulActivationFusion
    MatMulScaleFusion MatmulTransposeFusion MatMul_BatchNormalization_Fusion DynamicQuantizeMatMulFusion
    MatMulIntegerToFloatFusion MatMulNBitsFusion MatMulAddFusion ConvAddFusion ConvMulFusion ConvBNFusion
    Pad_Fusion ConvAddActivationFusion NchwcTransformer NhwcTransformer ConvActivationFusion FuseReluClip
    DivMulFusion NotWhereFusion LabelEncoderFusion GatherToSplitFusion GatherSliceToSplitFusion
    GatherToSliceFusion SliceConcatToSpaceToDepthFusion ReshapeFusion ClipQuantRewrite ReluQuantRewrite
    DoubleQDQPairsRemover WeightBiasQuantization WhereDummyDq QDQPropagationTransformer
    QDQSelectorActionTransformer QDQS8ToU8Transformer QDQFinalCleanupTransformer FuseInitializersTransformer
    TransposeOptimizer TransposeOptimizer_CPUExecutionProvider NoopElimination EliminateSlice
    ExpandElimination UnsqueezeElimination EliminateDropout PreShapeNodeElimination CastChainElimination
    CastElimination EliminateIdentity CommonSubexpressionElimination ConstantSharing ConstantFolding
    EnsureUniqueDQForNodeUnit
""".split()  # noqa: SIM905
