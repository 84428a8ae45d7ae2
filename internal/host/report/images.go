package report

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/codemode/codemode/run"
)

const (
	// maxImageSide is the most pixels that providers accept on one side. They reject a whole request over a larger image.
	maxImageSide = 8000
	// maxDecodedPixels bounds the memory for scaling an image, at 4 bytes a pixel.
	maxDecodedPixels = 128 << 20
	jpegQuality      = 90
)

// fitImages scales the images that exceed maxImageSide, and replaces one that cannot be scaled by a note.
func fitImages(content []run.Block) []run.Block {
	for i, block := range content {
		if block.Type != "image" {
			continue
		}
		size, _, err := image.DecodeConfig(bytes.NewReader(block.Data))
		if err != nil || max(size.Width, size.Height) <= maxImageSide {
			continue
		}
		scaled, err := scaleImage(block, size)
		if err != nil {
			scaled = run.Block{Type: "text", Text: fmt.Sprintf("An image of %d×%d pixels was left out: %v.", size.Width, size.Height, err)}
		}
		content[i] = scaled
	}
	return content
}

// scaleImage returns a JPEG for a JPEG, and a PNG for any other format.
func scaleImage(block run.Block, size image.Config) (run.Block, error) {
	if int64(size.Width)*int64(size.Height) > maxDecodedPixels {
		return run.Block{}, fmt.Errorf("it has more than %d pixels", maxDecodedPixels)
	}
	original, format, err := image.Decode(bytes.NewReader(block.Data))
	if err != nil {
		return run.Block{}, fmt.Errorf("it cannot be decoded: %w", err)
	}
	longSide := max(size.Width, size.Height)
	scaled := image.NewRGBA(image.Rect(0, 0, max(size.Width*maxImageSide/longSide, 1), max(size.Height*maxImageSide/longSide, 1)))
	draw.ApproxBiLinear.Scale(scaled, scaled.Bounds(), original, original.Bounds(), draw.Src, nil)
	var encoded bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&encoded, scaled, &jpeg.Options{Quality: jpegQuality})
	} else {
		block.MIMEType = "image/png"
		err = png.Encode(&encoded, scaled)
	}
	block.Data = encoded.Bytes()
	return block, err
}
