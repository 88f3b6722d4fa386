; A sorting network for four vectors of bytes, in HVX intrinsics.
target triple = "hexagon-unknown-linux-musl"

declare void @take(<32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>)

define void @sort4(<32 x i32> noundef %a, <32 x i32> noundef %b, <32 x i32> noundef %c, <32 x i32> noundef %d) {
  %swap0 = call <128 x i1> @llvm.hexagon.V6.vgtb.128B(<32 x i32> %a, <32 x i32> %b)
  %low0 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap0, <32 x i32> %b, <32 x i32> %a)
  %high0 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap0, <32 x i32> %a, <32 x i32> %b)
  %swap1 = call <128 x i1> @llvm.hexagon.V6.vgtb.128B(<32 x i32> %c, <32 x i32> %d)
  %low1 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap1, <32 x i32> %d, <32 x i32> %c)
  %high1 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap1, <32 x i32> %c, <32 x i32> %d)
  %swap2 = call <128 x i1> @llvm.hexagon.V6.vgtb.128B(<32 x i32> %low0, <32 x i32> %low1)
  %low2 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap2, <32 x i32> %low1, <32 x i32> %low0)
  %high2 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap2, <32 x i32> %low0, <32 x i32> %low1)
  %swap3 = call <128 x i1> @llvm.hexagon.V6.vgtb.128B(<32 x i32> %high0, <32 x i32> %high1)
  %low3 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap3, <32 x i32> %high1, <32 x i32> %high0)
  %high3 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap3, <32 x i32> %high0, <32 x i32> %high1)
  %swap4 = call <128 x i1> @llvm.hexagon.V6.vgtb.128B(<32 x i32> %low3, <32 x i32> %high2)
  %low4 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap4, <32 x i32> %high2, <32 x i32> %low3)
  %high4 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %swap4, <32 x i32> %low3, <32 x i32> %high2)
  tail call void @take(<32 x i32> %low2, <32 x i32> %low4, <32 x i32> %high4, <32 x i32> %high3)
  ret void
}
